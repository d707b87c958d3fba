"""Compiles four variants of matmul.py into the working folder, for sm_90 or a named architecture.

Each call of compile_kernel() does what `python -m triton.tools.compile` does.
"""

import sys
from pathlib import Path
from types import SimpleNamespace

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import ty_to_cpp
from triton.tools.compile import CompileArgs, compile_kernel

# Triton asks its driver for the target. With this one in its place, compiling needs no GPU.
target = GPUTarget("cuda", int(sys.argv[1]) if sys.argv[1:] else 90, 32)
triton.runtime.driver.set_active(
    SimpleNamespace(get_current_target=lambda: target, map_python_to_cpp_type=ty_to_cpp)
)

for block in (32, 16):  # two algorithms
    for hint in ("", ":16"):  # each for any arguments, and faster for multiples of 16
        pointers = f"*fp32{hint}, *fp16{hint}, *fp16{hint}"
        _, files = compile_kernel(
            CompileArgs(
                path=str(Path(__file__).with_name("matmul.py")),
                kernel_name="matmul",
                signature=f"{pointers}, i32, i32{hint}, i32{hint}, {block}",
                grid=f"(M + {block - 1}) / {block}, (N + {block - 1}) / {block}, 1",
                num_warps=4,
            )
        )
        print(*(file for file in files if file.suffix == ".h"))
