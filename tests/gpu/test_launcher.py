"""Code that the launcher serves from the cache runs on a GPU."""

import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "launcher"))

from launching import Launcher, needs_nvcc, run_program

pytestmark = needs_nvcc

PROGRAM = """
__device__ int value = 41;
__global__ void add() { value += 1; }
int main() { int got = 0; add<<<1, 1>>>(); cudaMemcpyFromSymbol(&got, value, 4); return got; }
"""


@pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
def test_a_cached_cuda_extension_loads_and_runs(kc):
    cold, warm = (run_program(Launcher(kc), "cuda_extension", name) for name in ("one", "other"))
    assert cold.result == warm.result == "[1.0, 2.0, 3.0]"
    assert (cold.grew, warm.grew) == ({"built": 3}, {"hit": 3})


@pytest.mark.skipif(not find_spec("cupy"), reason="needs CuPy")
def test_a_cached_cupy_kernel_runs(kc):
    cold, warm = (run_program(Launcher(kc), "cupy", name) for name in ("one", "other"))
    assert cold.result == warm.result == "[1.0, 2.0, 3.0]"
    assert cold.grew["built"] > 0 and set(warm.grew) == {"hit"}


def test_a_program_for_the_native_architecture_is_cached(kc):
    kc.write("p.cu", PROGRAM)
    for outcome in ("built", "hit"):
        done = Launcher(kc)("nvcc", "-arch=native", "p.cu", "-o", "p", env={"KERNCACHE_VERBOSE": 1})
        assert done.outcome == outcome, done.stderr
        kc.run("./p", status=42)
        (kc.dir / "p").unlink()
