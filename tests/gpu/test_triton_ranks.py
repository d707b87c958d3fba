"""Eight ranks under torchrun compile each kernel once, and compute what eager PyTorch does."""

import json
import sys

import pytest
from harness import KERNCACHE, ROOT, machine_environment

RANKS = 8


@pytest.fixture
def torchrun(world):
    pytest.importorskip("torch")
    world.start()

    def run(program, *arguments, **variables):
        launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
        launcher.append(f"--nproc-per-node={RANKS}")
        env = machine_environment() | {
            "KERNCACHE_STRICT": "1",
            "TORCHINDUCTOR_COMPILE_THREADS": "2",
            **variables,
        }
        script = ROOT / "tests/python/programs" / program
        done = world.run(
            KERNCACHE, "run", "--", *launcher, script, *arguments, env=env, timeout=300
        )
        reports = [json.loads(line) for line in done.stdout.splitlines()]
        assert [report["matches_eager"] for report in reports] == [True] * RANKS
        return reports

    return run


def test_ranks_split_an_autotune(torchrun, world):
    reports = torchrun("matmul_rank.py", TRITON_CACHE_DIR=world.dir / "first")
    compiles = [report["compiles"] for report in reports]
    assert sum(compiles) == 24
    assert max(compiles) < 12
    assert {report["benchmarked"] for report in reports} == {24}  # whichever rank measured them

    builds = world.stats()["builds"]
    torchrun("matmul_rank.py", TRITON_CACHE_DIR=world.dir / "second")
    assert world.stats()["builds"] == builds  # nor was a C module built, or a timing taken


def test_ranks_share_the_kernels_of_torch_compile(torchrun, world):
    torchrun("layer_rank.py", TRITON_CACHE_DIR=world.dir / "triton")
    kernels = list(world.dir.glob("triton/*/__grp__*"))
    assert len(kernels) > 5
    assert len((world.dir / "ptxas.log").read_text().splitlines()) == len(kernels)
