"""Real benchmarks are shared: between cold ranks, and with fresh containers."""

import itertools
import json
import subprocess
import sys

import pytest
from harness import KERNCACHE, ROOT, machine_environment

MATMUL = [ROOT / "tests/python/programs/counting_rank.py", "--together"]
COMPILED = [ROOT / "tests/python/programs/tuning_rank.py"]


@pytest.fixture
def ranks(world):
    """Starts ranks at one moment, each with empty folders and a cache key tag of its own."""
    pytest.importorskip("torch")
    world.start()
    folders = (world.dir / f"container{number}" for number in itertools.count())

    def start(arguments, tag, variables):
        folder = next(folders)
        env = {
            "KERNCACHE_STRICT": "1",
            "TRITON_CACHE_DIR": folder / "triton",
            "TORCHINDUCTOR_CACHE_DIR": folder / "inductor",
            "TORCH_COMPILE_CACHE_KEY_TAG": tag,
        }
        command = [KERNCACHE, "run", "--", sys.executable, *arguments]
        env = machine_environment() | env | variables
        return world.spawn(*command, env=env, stdin=subprocess.PIPE, stderr=None)

    def run(arguments, tags="a", **variables):
        processes = [start(arguments, tag, variables) for tag in tags]
        assert {process.stdout.readline() for process in processes} == {"ready\n"}
        for process in processes:
            print(file=process.stdin, flush=True)
        outputs = [process.communicate(timeout=300)[0] for process in processes]
        assert {process.returncode for process in processes} == {0}
        return [json.loads(output.splitlines()[-1]) for output in outputs]

    return run


def test_tritons_winner_serves_a_fresh_container_until_it_is_tuned_again(ranks):
    few = [*MATMUL, "--configs=4"]
    (cold,), (fresh,) = ranks(few), ranks(few, KERNCACHE_REQUIRE_HIT="1")
    assert [cold["benchmarked"], fresh["benchmarked"]] == [4, 0]
    assert fresh["winner"] == cold["winner"]
    assert ranks(few, KERNCACHE_RECACHE="1")[0]["benchmarked"] == 4


def test_ranks_on_one_gpu_measure_each_configuration_once(ranks):
    reports = ranks(MATMUL, "abc")
    assert sum(report["benchmarked"] for report in reports) == 24
    assert len({report["winner"] for report in reports}) == 1


def test_ranks_that_seem_to_have_separate_gpus_divide_the_benchmarks(ranks):
    reports = ranks(MATMUL, "abc", AS_IF_ON_ITS_OWN_GPU="1")
    counts = [report["benchmarked"] for report in reports]
    assert sum(counts) == 24 + 3  # the best three are measured again
    assert max(counts) < 24
    assert len({report["winner"] for report in reports}) == 1


def test_inductors_tuning_is_done_once_even_if_the_graph_is_compiled_again(ranks):
    first, second = ranks(COMPILED, "ab")
    assert first["benchmarks"] + second["benchmarks"] > 10
    assert first["winners"] == second["winners"] != {}
    served, compiled = ranks(COMPILED, "ac")
    assert served == first | {"benchmarks": 0, "compiled": 0}
    assert compiled == first | {"benchmarks": 0, "compiled": 1}
