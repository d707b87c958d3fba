"""Where the adapter looks for Triton's names."""

from .._seams import Seams

seams = Seams("Triton", importers=("triton.", "torch._inductor."))
