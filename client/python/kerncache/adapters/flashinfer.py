"""FlashInfer's JIT modules."""

from . import _ninja
from ._seams import Seams

seams = Seams("FlashInfer", importers=("flashinfer.",))

seams.install(
    [
        (
            lambda: _ninja.wrap(seams, "flashinfer.jit.cpp_ext", "run_ninja"),
            "ninja alone decides when a module is rebuilt",
        )
    ]
)
