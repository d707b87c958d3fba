"""Switches the adapters on, in this process and in the Pythons that it starts.

This runs while Python starts, so it imports only what is loaded by then.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_startup")


def enable() -> None:
    """Point Triton at the cache, now or when it is imported, here and in child processes.

    Call it before the first `torch.compile`, which starts Inductor's compile workers.
    """
    os.environ["KERNCACHE_PYTHON"] = "1"
    inherited = os.environ.get("PYTHONPATH")
    if not inherited:
        os.environ["PYTHONPATH"] = STARTUP
    elif STARTUP not in inherited.split(os.pathsep):
        os.environ["PYTHONPATH"] = STARTUP + os.pathsep + inherited
    if STARTUP not in sys.path:
        # Inductor makes its workers' PYTHONPATH from sys.path. Scripts rely on its first item.
        sys.path.insert(1, STARTUP)

    if sys.modules.get("triton"):
        _adapt_triton()
    elif _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


def _adapt_triton() -> None:
    from ._fallback import fall_back

    try:
        __import__("kerncache.triton")
    except (ImportError, AttributeError) as error:
        fall_back("triton", f"cannot adapt this Triton ({error})", "it keeps its own cache")


class _Loader:
    """Stands in for Triton's loader until the package has executed."""

    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _adapt_triton()


class _Finder:
    """Lets the other finders find Triton, and learns when it has been imported."""

    asking = False  # another hook of this kind would ask this one in turn

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name != "triton" or self.asking:
            return None
        from importlib.util import find_spec

        self.asking = True
        try:
            spec: Any = None if name in sys.modules else find_spec(name)
        finally:
            self.asking = False
        if spec is None or spec.loader is None:
            return None
        spec.loader = _Loader(spec.loader)
        found: ModuleSpec = spec
        return found


_FINDER = _Finder()
