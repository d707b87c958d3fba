"""The adapter for Triton, and through Triton for the kernels of PyTorch's Inductor."""

from . import _autotune, _build, _key, _manager, _ptxas, _spare
from ._manager import CacheManager
from ._seams import seams

__all__ = ["CacheManager"]

seams.install(
    [
        (_manager.install, "every process compiles its own kernels"),
        (_ptxas.install, "each cubin is stored twice"),
        (_spare.install, "Triton needs a folder that it can write to"),
        (_key.install, "Triton hashes its installation in every process"),
        (_build.install, "Triton builds its C modules itself"),
        (_autotune.install, "ranks wait for each other's compiles instead of splitting them"),
    ]
)
