"""A job for bench_cluster.py: prints the seconds from the end of its imports to its first step."""

import sys
import time


def with_torch() -> float:
    """A training step of a small transformer layer, on the CPU."""
    import torch
    import torch._inductor.compile_fx

    start = time.perf_counter()
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(32, 2, 48, dropout=0.0, batch_first=True)
    torch.compile(layer)(torch.randn(2, 8, 32)).square().mean().backward()
    return time.perf_counter() - start


def with_triton() -> float:
    """A hundred kernels, for a GPU that need not be there."""
    from small_kernels import compile_fill

    start = time.perf_counter()
    for block in range(4, 14):
        for stages in range(1, 11):
            compile_fill(2**block, num_stages=stages)
    return time.perf_counter() - start


print({"torch": with_torch, "triton": with_triton}[sys.argv[1]]())
