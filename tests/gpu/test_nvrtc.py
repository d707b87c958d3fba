"""A kernel of each of NVRTC's callers, and of cuTile, comes from the cache and computes."""

import sys
from importlib.util import find_spec

import pytest
from harness import KERNCACHE, machine_environment

SOURCE = """
import os
INCLUDE = os.getcwd()
SOURCE = '''#include "step.h"
template <class T> __global__ void add(T *x) { x[threadIdx.x] += STEP; }'''
"""
CUPY = """
import cupy
x = cupy.arange(32, dtype="float32")
module = cupy.RawModule(code=SOURCE, options=("-I" + INCLUDE,), name_expressions=["add<float>"])
module.get_function("add<float>")((1,), (32,), (x,))
print(int((x * 2).sum()) // 2)
"""
CUDA_CORE = """
import cupy
from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch
device = Device()
device.set_current()
options = ProgramOptions(arch=f"sm_{device.arch}", include_path=INCLUDE)
kernel = Program(SOURCE, "c++", options).compile("cubin", ["add<float>"]).get_kernel("add<float>")
x = cupy.asarray(list(range(32)), dtype="float32")
device.sync()
launch(device.default_stream, LaunchConfig(grid=1, block=32), kernel, x.data.ptr)
device.sync()
print(int(x.get().sum()))
"""
NUMBA = """
import numpy
from numba import cuda
source = cuda.CUSource(f'''#include "{INCLUDE}/step.h"
extern "C" __device__ int step(float *out, float x) {{ *out = x + STEP; return 0; }}''')
step = cuda.declare_device("step", "float32(float32)")

@cuda.jit(link=[source])
def add(x):
    x[cuda.threadIdx.x] = step(x[cuda.threadIdx.x])

x = cuda.to_device(numpy.arange(32, dtype="float32"))
add[1, 32](x)
print(int(x.copy_to_host().sum()))
"""
TORCH = """
import torch
x = torch.arange(32, dtype=torch.float32, device="cuda")
kernel = torch.cuda._compile_kernel(SOURCE, "add<float>", cuda_include_dirs=[INCLUDE])
kernel(grid=(1, 1, 1), block=(32, 1, 1), args=[x])
print(int(x.sum()))
"""
CUTILE = """
import cupy
import cuda.tile as ct
STEP = int(open("step.h").read().split()[-1])

@ct.kernel
def add(x):
    ct.store(x, index=(0,), tile=ct.load(x, index=(0,), shape=(32,)) + STEP)

x = cupy.asarray(list(range(32)), dtype="float32")
ct.launch(cupy.cuda.get_current_stream(), (1,), add, (x,))
print(int(x.get().sum()))
"""


def is_installed(module):
    return find_spec(module.partition(".")[0]) and find_spec(module)


@pytest.mark.parametrize(
    ("modules", "job"),
    [
        pytest.param(["cupy"], CUPY, id="cupy"),
        pytest.param(["cupy", "cuda.core"], CUDA_CORE, id="cuda.core"),
        pytest.param(["numba_cuda"], NUMBA, id="numba-cuda"),
        pytest.param(["torch"], TORCH, id="torch"),
        pytest.param(["cupy", "cuda.tile"], CUTILE, id="cutile"),
    ],
)
def test_a_cached_kernel_computes(kc, modules, job):
    if not all(map(is_installed, modules)):
        pytest.skip(f"{' or '.join(modules)} is not installed")
    script = kc.write("job.py", SOURCE + job)

    def run(step, home):
        """The sum of the results, and whether anything was compiled."""
        kc.write("step.h", f"#define STEP {step}")
        (kc.root / home).mkdir()
        before = kc.stats()["builds"]
        env = machine_environment() | {"HOME": kc.root / home, "KERNCACHE_STRICT": 1}
        done = kc.run(KERNCACHE, "run", "--", sys.executable, script, env=env, timeout=300)
        return int(done.stdout), kc.stats()["builds"] > before

    start = sum(range(32))
    assert run(1, "cold") == (start + 32, True)
    assert run(1, "fresh") == (start + 32, False)
    assert kc.stats()["hits"]
    assert run(2, "changed") == (start + 64, True)
