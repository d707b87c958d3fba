"""The adapter for Triton, and through it for PyTorch's Inductor. Importing it installs it.

`kerncache run` and `kerncache.enable()` do that right after Triton is imported.
TRITON_CACHE_MANAGER=kerncache.triton:CacheManager does it when Triton first uses its cache.
"""

from .._fallback import fall_back, switched_on
from .._library import library
from . import _autotune, _build, _key, _manager
from ._manager import CacheManager
from ._seams import SeamError

__all__ = ["CacheManager"]


def _install() -> None:
    try:
        library()
    except (ImportError, OSError) as error:
        fall_back("library", error, "Triton keeps its own cache")
        return
    for part, instead in (
        (_manager, "every process compiles its own kernels"),
        (_key, "Triton hashes its installation in every process"),
        (_build, "Triton builds its C modules itself"),
        (_autotune, "ranks wait for each other's compiles instead of splitting them"),
    ):
        try:
            part.install()
        except SeamError as error:
            fall_back(part.__name__, str(error), instead)


if not switched_on("KERNCACHE_DISABLE"):
    _install()
