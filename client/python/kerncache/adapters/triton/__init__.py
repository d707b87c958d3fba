"""The adapter for Triton, and through Triton for the kernels of PyTorch's Inductor."""

from . import _autotune, _build, _key, _manager
from ._manager import CacheManager
from ._seams import seams

__all__ = ["CacheManager"]

seams.install(
    [
        (_manager.install, "every process compiles its own kernels"),
        (_key.install, "Triton hashes its installation in every process"),
        (_build.install, "Triton builds its C modules itself"),
        (_autotune.install, "ranks wait for each other's compiles instead of splitting them"),
    ]
)
