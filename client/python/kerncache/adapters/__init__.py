"""The table of adapters, and the import hook that loads each when its framework is imported.

An adapter is a module or package in this folder that installs itself as it is imported. _seams
and _lease hold what adapters share. This module runs while Python starts, so it imports only what
is loaded by then, or built in.
"""

import atexit
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# The adapter, the module whose import calls for it, and the framework's name in messages.
ADAPTERS = [
    ("triton", "triton", "Triton"),
    ("torch_extensions", "torch.utils.cpp_extension", "PyTorch"),
    ("inductor", "torch._inductor", "PyTorch"),
    ("tuning._kernels", "torch._inductor.runtime.triton_heuristics", "PyTorch"),
    ("tuning._choices", "torch._inductor.select_algorithm", "PyTorch"),
    ("tvm_ffi", "tvm_ffi.cpp.extension", "tvm-ffi"),
    ("flashinfer", "flashinfer.jit.cpp_ext", "FlashInfer"),
    ("flashinfer_folder", "flashinfer.jit.env", "FlashInfer"),
    ("cupy", "cupy.cuda.compiler", "CuPy"),
    ("cuda_core", "cuda.core", "cuda.core"),
    ("torch_nvrtc", "torch.cuda._utils", "PyTorch"),
    ("jax", "jax", "JAX"),
    ("cute_dsl", "cutlass.cutlass_dsl", "CuTe DSL"),
    ("helion", "helion", "Helion"),
]

STARTUP = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "_startup")

_enabled: set[str] = set()
_waiting: "dict[str, list[tuple[str, Callable[[], object]]]]" = {}


def enable() -> None:
    """Point each framework at the cache, now or when it is imported, here and in child processes.

    Call it before the first `torch.compile`, which starts Inductor's compile workers.
    """
    if os.environ.get("KERNCACHE_PYTHON") != "1":  # else `kerncache run` or a parent has done this
        from .._compilers import catch_compilers
        from .._fallback import switched_on

        if switched_on("KERNCACHE_DISABLE"):
            return
        if switched_on("KERNCACHE_VERBOSE"):
            from .._verbose import note_job_stderr

            note_job_stderr()
        catch_compilers()
    os.environ["KERNCACHE_PYTHON"] = "1"
    inherited = os.environ.get("PYTHONPATH")
    if not inherited:
        os.environ["PYTHONPATH"] = STARTUP
    elif STARTUP not in inherited.split(os.pathsep):
        os.environ["PYTHONPATH"] = STARTUP + os.pathsep + inherited
    if STARTUP not in sys.path:
        # Inductor makes its workers' PYTHONPATH from sys.path. Scripts rely on its first item.
        sys.path.insert(1, STARTUP)

    for adapter, module, framework in ADAPTERS:
        load_with(adapter, module, framework)

    if os.environ.get("KERNCACHE_JOURNAL"):
        atexit.unregister(_report_bytecode)
        atexit.register(_report_bytecode, time.time(), len(sys.modules))


def _report_bytecode(started: float, modules_at_start: int) -> None:
    if len(sys.modules) == modules_at_start:
        return
    try:
        from .._bytecode import report

        report(started)
    except Exception:  # advice is not worth a traceback at the end of a job
        return


def load_with(adapter: str, module: str, framework: str) -> None:
    """Has a row of ADAPTERS loaded with its module."""
    if adapter not in _enabled:
        _enabled.add(adapter)
        after_import(module, framework, _importer(f"{__name__}.{adapter}"))


def awaited_modules() -> set[str]:
    """The modules for whose import an adapter, or a part of one, still waits."""
    return set(_waiting)


def after_import(module: str, framework: str, action: "Callable[[], object]") -> None:
    """Calls `action` once the module has executed: now, if it is imported already."""
    if sys.modules.get(module):
        _act(module, framework, action)
        return
    _waiting.setdefault(module, []).append((framework, action))
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


def _importer(adapter: str) -> "Callable[[], object]":
    return lambda: __import__(adapter)


def _act(module: str, framework: str, action: "Callable[[], object]") -> None:
    try:
        action()
    except Exception as error:  # no fault of an adapter may fail the framework's import
        from .._errors import Error
        from .._fallback import fall_back

        cause = error if isinstance(error, Error) else f"cannot adapt this {framework} ({error})"
        fall_back(module, cause, "it keeps its own cache")


class _Loader:
    """Stands in for a framework's loader until the module has executed."""

    def __init__(self, name: str, loader: "Any") -> None:
        self._adapted_name = name
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for framework, action in _waiting.pop(self._adapted_name, ()):
            _act(self._adapted_name, framework, action)


class _Finder:
    """Lets the other finders find a module that an adapter waits for, and wraps its loader."""

    def __init__(self) -> None:
        # importlib's find_spec() asks this finder again, and so may another import hook.
        self._searching: set[str] = set()

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in _waiting or name in self._searching:
            return None
        from importlib.util import find_spec

        self._searching.add(name)
        try:
            spec: Any = None if name in sys.modules else find_spec(name)
        finally:
            self._searching.discard(name)
        if spec is None or spec.loader is None:
            return None
        spec.loader = _Loader(name, spec.loader)
        found: ModuleSpec = spec
        return found


_FINDER = _Finder()
