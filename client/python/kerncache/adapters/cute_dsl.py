"""The adapter for CuTe DSL: stores what its pipeline of MLIR passes makes of a module, and the
host's machine code that LLVM then makes of that for tvm-ffi.

The key is the module itself and the pipeline, so Python's side of a compile always runs, and
nothing in it can be stale. The compiler gets a stand-in for its pass manager, and so keeps its own
hooks and its own error messages.
"""

import copy
import functools
import io
import os
import platform
import re
import sys
import types
from typing import Any

from .. import _outcomes
from .._fallback import switched_on
from .._fields import Digest, Pairs
from .._groups import get_or_lease
from ._host import cpu_model, file_digest
from ._seams import SeamError, Seams
from ._stored import contained, key_of, load_or_compile

_FRAMEWORK = "CuTe DSL"
_FORMAT = 1
_COMPILER = "cutlass.base_dsl.compiler"
_IR = "cutlass._mlir.ir"
_LIBRARY = "cutlass._mlir._mlir_libs._cutlass_ir"
_EXPORTER = f"{_LIBRARY}._aot_support"
_SWITCHES = ("CUTE_DSL_NO_CACHE", "CUTE_DSL_DISABLE_FILE_CACHING", "DUMP_KNOBS_TO_FILE")
# With these arguments and options, the user is after what a compile prints or writes.
_REPORTING_ARGUMENTS = ("remark_output", "collect_compiler_diagnostics", "warnings_as_errors")
_REPORTING_OPTION = re.compile(r"dump|print|path|diagnostic|verbose|warn|['\s]-v\b")
_OPTION_WORD = re.compile(r"[^\s'\"=,{}()]+")
_LIBRARIES = re.compile(r"link-libraries=(?:'([^']*)'|([^\s}]+))")
_NAMES_SOURCES = re.compile(r"(line-?info|assertions|debug)(?!=false)|['\s]-[gG]\b")
_TARGET = re.compile(r"cubin-chip='?(\w+)")
_OPTIMIZATION = re.compile(r"opt-level=(\d+)")
_SOURCE_FOLDER = re.compile(r'(?<=")/[^"\n]*/(?=[^"/\n]*":\d+:\d+)')

seams = Seams(_FRAMEWORK, importers=())


@functools.cache
def _compiler_build() -> list[Any]:
    """One library holds MLIR, NVVM, libdevice and ptxas. Its package has its digest."""
    path = getattr(sys.modules.get(_LIBRARY), "__file__", None)
    if path is None:
        raise SeamError(f"this {_FRAMEWORK} has no {_LIBRARY}")
    recorded = seams.find("cutlass.cutlass_dsl.cutlass", "_get_baked_dso_digest")
    return [platform.machine(), recorded(os.path.basename(path)), os.path.getsize(path)]


def _library_digests(pipeline: str) -> list[str | None]:
    lists = [quoted or bare for quoted, bare in _LIBRARIES.findall(pipeline)]
    paths = [path for paths in lists for path in paths.split(",")]
    return [file_digest(path) if os.path.isfile(path) else None for path in paths]


def _may_store(pipeline: str) -> bool:
    """Not if it reports, or names a file that is no library and whose use is therefore unknown."""
    options = _LIBRARIES.sub("", pipeline)
    names_a_file = any(map(os.path.isfile, _OPTION_WORD.findall(options)))
    return not names_a_file and not _REPORTING_OPTION.search(options)


def _module_text(operation: Any, pipeline: str) -> str:
    """Without the sources' folders if no code names them, so that installations share entries."""
    text: str = operation.get_asm(enable_debug_info=True, print_generic_op_form=True)
    return text if _NAMES_SOURCES.search(pipeline) else _SOURCE_FOLDER.sub("", text)


def _label(operation: Any) -> str:
    """The name of the host function, whose end spells out the arguments' types."""
    symbols = [each for each in operation.regions[0].blocks[0] if "sym_name" in each.attributes]
    names = [str(each.attributes["sym_name"].value) for each in symbols]
    functions = [name for name in names if name.startswith("cutlass_")] or names or ["module"]
    return functions[-1].removeprefix("cutlass_")[:80]


def _fields(pipeline: str, text: str, libraries: list[str | None]) -> Pairs:
    for name, pattern in (("target", _TARGET), ("opt_level", _OPTIMIZATION)):
        if found := pattern.search(pipeline):
            yield name, found[1]
    yield "build of CuTe DSL", Digest(_compiler_build())
    yield "linked libraries", Digest(libraries)
    yield "traced source", Digest(text, derived=True)
    yield "compiler's options", Digest(pipeline, derived=True)


def _replace_content(operation: Any, content: bytes) -> None:
    """Changes the module in place, as the passes would have."""
    compiled = sys.modules[_IR].Module.parse(content, context=operation.context)
    body = operation.regions[0].blocks[0]
    for old in reversed(list(body)):
        old.erase()
    for new in list(compiled.body):
        body.append(new)
    for name in [operation.attributes[at].name for at in range(len(operation.attributes))]:
        del operation.attributes[name]
    attributes = compiled.operation.attributes
    for at in range(len(attributes)):
        operation.attributes[attributes[at].name] = attributes[at].attr


class _PassManager:
    def __init__(self, real_class: Any, pipeline: str) -> None:
        self._real = real_class.parse(pipeline)
        self._pipeline = pipeline
        self._verifies = True
        self._is_described = True  # by the pipeline alone

    def __getattr__(self, name: str) -> Any:
        self._is_described = False
        return getattr(self._real, name)

    def enable_verifier(self, enable: bool) -> None:
        self._verifies = enable
        self._real.enable_verifier(enable)

    def run(self, operation: Any) -> None:
        pipeline, ask = self._pipeline, None
        with contained(_FRAMEWORK):
            if self._is_described and _may_store(pipeline):
                libraries, text = _library_digests(pipeline), _module_text(operation, pipeline)
                key = key_of(_FORMAT, _compiler_build(), pipeline, self._verifies, libraries, text)
                fields = functools.partial(_fields, pipeline, text, libraries)
                ask = functools.partial(
                    get_or_lease, "cute", key, label=_label(operation), fields=fields
                )
            else:
                _outcomes.bypass(f"cute {_label(operation)}", "an option reports, or names a file")
        if ask is None:
            self._real.run(operation)
            return

        def dump(is_quiet: bool) -> bytes | None:
            if not is_quiet or _library_digests(pipeline) != libraries:
                return None
            content = io.BytesIO()
            operation.write_bytecode(content)
            return content.getvalue()

        def load(content: bytes) -> bool:
            _replace_content(operation, content)
            return True

        load_or_compile(_FRAMEWORK, ask, load, lambda: self._run_quietly(operation), dump)

    def _run_quietly(self, operation: Any) -> bool:
        """False if MLIR reported something, which a hit could not repeat."""
        reports: list[None] = []

        def note(diagnostic: Any) -> bool:
            reports.append(None)
            return False  # the DSL's own handlers get it too

        handler = operation.context.attach_diagnostic_handler(note)
        try:
            self._real.run(operation)
        finally:
            handler.detach()
        return not reports


def _through_the_store(original: Any) -> Any:
    def compile(compiler: Any, *args: Any, **kwargs: Any) -> Any:
        with contained(_FRAMEWORK):
            reports = (
                any(map(kwargs.get, _REPORTING_ARGUMENTS)) or sys.modules[_IR]._GlobalDebug.flag
            )
            if not reports and not any(map(switched_on, _SWITCHES)):
                parse = functools.partial(_PassManager, compiler.passmanager.PassManager)
                compiler = copy.copy(compiler)
                stand_in = types.SimpleNamespace(parse=parse)
                compiler.passmanager = types.SimpleNamespace(PassManager=stand_in)
            else:
                _outcomes.bypass("cute", "its cache is switched off, or it is asked for a report")
        return original(compiler, *args, **kwargs)

    return compile


def _host_fields(text: str) -> Pairs:
    yield "CPU", Digest(cpu_model())
    yield "build of CuTe DSL", Digest(_compiler_build())
    yield "compiled kernel", Digest(text, derived=True)


def _ask_for_host_code(operation: Any, options: list[Any]) -> Any:
    """A hit is never required, since a cache may have been filled on another kind of CPU."""
    text = _module_text(operation, pipeline="")
    return functools.partial(
        get_or_lease,
        "cute-host",
        key_of(_FORMAT, _compiler_build(), cpu_model(), options, text),
        label=_label(operation),
        require_hit=False,
        fields=functools.partial(_host_fields, text),
    )


def _host_code_through_the_store(original: Any) -> Any:
    @functools.wraps(original)
    def export_module_to_bytes(module: Any, *args: Any, **kwargs: Any) -> Any:
        export, ask = functools.partial(original, module, *args, **kwargs), None
        with contained(_FRAMEWORK):
            if not any(map(switched_on, _SWITCHES)):
                ask = _ask_for_host_code(module.operation, [args, sorted(kwargs.items())])
        return load_or_compile(_FRAMEWORK, ask, bytes, export, bytes) if ask else export()

    return export_module_to_bytes


def _install_host_code() -> None:
    seams.replace(_EXPORTER, "export_module_to_bytes", _host_code_through_the_store)


def _install() -> None:
    seams.expect(_COMPILER, "Compiler.compile", "self", "module", "pipeline")
    used = seams.find(_COMPILER, "Compiler.compile").__code__.co_names
    if not {"passmanager", "PassManager", "parse", "run"} <= set(used):
        raise SeamError(f"this {_FRAMEWORK}'s Compiler.compile() runs its passes in another way")
    _compiler_build()
    seams.replace_method(_COMPILER, "Compiler.compile", _through_the_store)
    seams.install([(_install_host_code, f"{_FRAMEWORK} compiles its host code in every process")])


seams.install([(_install, f"{_FRAMEWORK} compiles as it does without kerncache")])
