"""A Triton kernel that calls the generated stubs. With a GPU it runs and checks its numbers."""

import os

import libdevice
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

SIZE = 1024


@triton.jit
def gelu(result, bits, source, SIZE: tl.constexpr):
    at = tl.arange(0, SIZE)
    x = tl.load(source + at)
    y = 0.5 * x * (1 + libdevice.erf(x * 0.7071067811865476))
    tl.store(result + at, tl.where(libdevice.isnan(x), 0, y))
    tl.store(bits + at, libdevice.max(libdevice.popc(at), 2))


def compile_only() -> None:
    signature = {"result": "*fp32", "bits": "*i32", "source": "*fp32", "SIZE": "constexpr"}
    source = triton.compiler.ASTSource(gelu, signature, {"SIZE": SIZE})
    compiled = triton.compile(source, target=GPUTarget("cuda", 90, 32))
    print(f"compiled for sm_90: {len(compiled.asm['cubin'])} bytes")


def run() -> None:
    import torch

    for dtype in (torch.float32, torch.float64):  # which picks __nv_erff or __nv_erf
        x = torch.linspace(-4, 4, SIZE, dtype=dtype, device="cuda")
        x[5] = torch.nan
        y, bits = torch.empty_like(x), torch.empty(SIZE, dtype=torch.int32, device="cuda")
        gelu[(1,)](y, bits, x, SIZE)
        torch.testing.assert_close(y, torch.nn.functional.gelu(x).nan_to_num(0))
        assert bits.tolist() == [max(i.bit_count(), 2) for i in range(SIZE)]
        print(f"{dtype}: matches PyTorch")


if os.path.exists("/dev/nvidiactl"):
    run()
else:
    compile_only()
