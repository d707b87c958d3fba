"""Encodes each of some descriptors with Triton's launcher, then with kerncache.

test_tensor.py runs it with Triton's driver.c as `cuda_utils`, and with fake_driver.c, which prints
a line for each call. The bases have Triton's own types, as triton.reinterpret() gives them.
"""

import os
import sys
from types import SimpleNamespace
from typing import Any

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import make_tensordesc_arg

from kerncache.kernel import TensorDescriptor

BLOCK = [16, 16]
TYPES = {"fp8e4nv": tl.float8e4nv, "i32": tl.int32, "bf16": tl.bfloat16, "fp32": tl.float32}
IS_OLD = triton.__version__.startswith("3.6")


@triton.jit
def copy(tiles):
    tiles.store([0, 0], tiles.load([16, 0]))


def use_tritons_driver_module() -> None:
    sys.setdlopenflags(os.RTLD_LAZY)  # the fake driver lacks most functions
    import cuda_utils

    triton.runtime.driver.set_active(SimpleNamespace(utils=cuda_utils))


def layout_of(name: str) -> Any:
    """What Triton's compiler chooses for a block of this type."""
    source = triton.compiler.ASTSource(copy, {"tiles": f"tensordesc<{name}{BLOCK}>"})
    return triton.compile(source, target=GPUTarget("cuda", 90, 32)).metadata.tensordesc_meta[0]


def main() -> None:
    layouts = {name: layout_of(name) for name in TYPES}
    use_tritons_driver_module()
    cases = [(name, False) for name in TYPES] + ([] if IS_OLD else [("fp32", True)])
    for name, rounded in cases:
        base = SimpleNamespace(data_ptr=lambda: 0x1000, dtype=TYPES[name])
        ours = TensorDescriptor(base, [100, 60], [64, 1], BLOCK, round_f32_to_tf32=rounded)
        make_tensordesc_arg(ours.to_triton(), layouts[name], *([] if IS_OLD else [None]))
        ours.encode(swizzle=(0, 32, 64, 128)[layouts[name]["swizzle"]])


if __name__ == "__main__":
    main()
