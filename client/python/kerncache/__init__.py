"""Compile kernel modules once, and share them with every process on the node.

Every Python under `kerncache run` imports this package as it starts, so the rest of it is loaded
on first use.
"""

from .adapters import enable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._errors import BusyError, CompileError, DaemonError, DeadlineError, Error, MissError
    from ._fields import Digest
    from ._groups import Group, get_or_lease, get_or_produce
    from ._modules import (
        compile_module_from_file,
        compile_module_from_src,
        compile_so_from_file,
        compile_so_from_src,
    )
    from ._nvrtc import NvrtcResult, compile_nvrtc

    __version__: str
else:

    def __getattr__(name):
        if name == "__version__":
            from ._library import library

            return library().kc_version().decode()
        if name in __all__:
            from . import _errors, _fields, _groups, _modules, _nvrtc

            for module in (_errors, _fields, _groups, _modules, _nvrtc):
                if hasattr(module, name):
                    globals()[name] = getattr(module, name)
                    return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "BusyError",
    "CompileError",
    "DaemonError",
    "DeadlineError",
    "Digest",
    "Error",
    "Group",
    "MissError",
    "NvrtcResult",
    "compile_module_from_file",
    "compile_module_from_src",
    "compile_nvrtc",
    "compile_so_from_file",
    "compile_so_from_src",
    "enable",
    "get_or_lease",
    "get_or_produce",
]
