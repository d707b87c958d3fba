"""cuda.core, and so Numba-CUDA: a Program of C++ is compiled through the cache.

Program is a compiled class that hides its source, so cuda.core.Program becomes a subclass.
"""

import functools
from typing import Any

from .. import _outcomes
from ._nvrtc import Unanswered, library_name, try_compile
from ._seams import Seams

_PROGRAM = "cuda.core._program"

seams = Seams("cuda.core", ("numba",))


@functools.cache
def _library() -> str:
    from cuda.bindings import nvrtc  # type: ignore[import-not-found]

    return library_name(*nvrtc.nvrtcVersion()[1:])


def _does_more(options: Any) -> bool:
    """Whether Program installs headers, or writes the source to a temporary file for a debugger."""
    if getattr(options, "use_bundled_headers", None):
        return True
    return bool(options.debug or options.lineinfo) and options.name == "default_program"


def _answer(code: str, name: str, options: Any, target: str, expressions: Any, logs: Any) -> Any:
    """The ObjectCode, or None if Program must compile for itself."""
    if target not in ("ptx", "cubin", "ltoir") or not isinstance(expressions, list | tuple):
        return None
    if target == "ptx" and not seams.find(_PROGRAM, "_can_load_generated_ptx")():
        return None  # Program warns of that
    result = try_compile(_library(), code, name, options.as_bytes("nvrtc", target), expressions)
    if isinstance(result, Unanswered) or not getattr(result, target):
        return None
    if logs is not None and result.log:
        logs.write(result.log + "\0")  # Program keeps the final NUL of each of NVRTC's texts
    compiled = getattr(result, target) + (b"\0" if target == "ptx" else b"")
    mapping = {expression: name.encode() for expression, name in result.lowered_names.items()}
    make = seams.find("cuda.core", f"ObjectCode.from_{target}")
    return make(compiled, name=options.name, symbol_mapping=mapping)


def _subclass(stock: Any) -> Any:
    class Program(stock):  # type: ignore[misc]
        __doc__, __module__ = stock.__doc__, stock.__module__
        __qualname__ = stock.__qualname__

        def __init__(self, code: Any, code_type: Any, options: Any = None) -> None:
            super().__init__(code, code_type, options)
            if isinstance(options, dict):
                options = seams.find("cuda.core", "ProgramOptions")(**options)
            self._answered: tuple[Any, ...] | None = None
            self._source: tuple[Any, ...] | None = None
            if self.backend == "NVRTC":
                options = options or seams.find("cuda.core", "ProgramOptions")()
                if not _does_more(options):
                    self._source = (code, options.name, options)
                else:
                    _outcomes.bypass(f"nvrtc {options.name}", "cuda.core writes files for it")

        def compile(
            self, target_type: Any, name_expressions: Any = (), logs: Any = None, **more: Any
        ) -> Any:
            self._catch_up()
            source, self._source = self._source, None
            if source and not any(value is not None for value in more.values()):
                code, name, options = source
                if answer := _answer(code, name, options, target_type, name_expressions, logs):
                    self._answered = (target_type, name_expressions)
                    return answer
            return super().compile(target_type, name_expressions, logs, **more)

        @property
        def handle(self) -> Any:
            self._catch_up()
            self._source = None  # the caller may add to the program
            return super().handle

        def close(self) -> None:
            self._source = self._answered = None
            super().close()

        def _catch_up(self) -> None:
            """Brings NVRTC's own program to the state that the caller has reason to expect."""
            answered, self._answered = self._answered, None
            if answered:
                super().compile(*answered)

    return Program


def _install() -> None:
    seams.expect(_PROGRAM, "Program.compile", None, "target_type", "name_expressions", "logs")
    seams.expect(_PROGRAM, "ProgramOptions.as_bytes", None, "backend", "target_type")
    seams.find(_PROGRAM, "_can_load_generated_ptx")
    for target in ("ptx", "cubin", "ltoir"):
        seams.find("cuda.core", f"ObjectCode.from_{target}")
    seams.replace("cuda.core", "Program", _subclass)


seams.install([(_install, "NVRTC runs without the cache")])
