"""Inductor's compile workers take part. No GPU is needed."""

import pytest

IMPORTS = 600  # seconds: each worker imports PyTorch, which a fresh install has no bytecode for
IN_A_WORKER = """
from small_kernels import *
from torch._inductor.async_compile import AsyncCompile

if __name__ == "__main__":
    report = AsyncCompile.process_pool().submit(compile_and_describe).result()
    say([report["compiles"], report["builders"][0], os.getpid()])
"""


@pytest.mark.parametrize(
    "start",
    [
        pytest.param("subprocess", marks=pytest.mark.torch),  # Inductor's default
        pytest.param("spawn", marks=pytest.mark.slow),
        pytest.param("fork", marks=pytest.mark.slow),
    ],
)
def test_workers_share_kernels_under_run_and_after_enable(python, start):
    pool = {"TORCHINDUCTOR_COMPILE_THREADS": "2", "TORCHINDUCTOR_WORKER_START": start}
    ((compiles, builder, parent),) = python(IN_A_WORKER, **pool).finish(IMPORTS)
    assert compiles == 1
    assert builder != parent
    enabling = 'if __name__ == "__main__":\n    import kerncache; kerncache.enable()' + IN_A_WORKER
    assert python(enabling, run=False, **pool).finish(IMPORTS)[0][:2] == [0, builder]
