"""Two gloo ranks, of which only one finds its graph in the store."""

import itertools

import pytest
from harness import World

pytestmark = pytest.mark.torch

STEP = """
    import torch.distributed as dist
    import torch.distributed._functional_collectives as collectives

    {setting}
    rank = int(os.environ["RANK"])
    dist.init_process_group("gloo", os.environ["MEETING"], rank=rank, world_size=2)

    def step(a, b):
        return collectives.all_reduce(a @ b, "sum", dist.group.WORLD) @ b

    check(step, matrix(), matrix())
    dist.barrier()
"""


@pytest.fixture
def pair(ranks, kc):
    """Runs the step on both ranks. `second` has variables for rank 1."""
    meetings = itertools.count()

    def run(setting="", **second):
        both = {"MEETING": f"file://{kc.dir}/meeting{next(meetings)}", "GLOO_SOCKET_IFNAME": "lo"}
        return [job.said[0] for job in ranks(STEP.format(setting=setting), both, both | second)]

    return run


@pytest.fixture
def cold_node():
    with World() as node:
        node.start()
        yield node


def test_uneven_hits_do_not_hang(pair, cold_node):
    assert pair() == ["miss", "miss"]
    assert pair(KERNCACHE_SOCKET=cold_node.socket) == ["hit", "miss"]


def test_a_rank_does_not_get_the_graph_of_another_if_it_communicates(pair, cold_node):
    pair(KERNCACHE_SOCKET=cold_node.socket)
    assert pair() == ["hit", "miss"]


@pytest.mark.parametrize(
    "setting",
    [
        "torch._inductor.config.distributed_max_autotune_gemm = True",
        "torch._functorch.config._sync_decision_cross_ranks = True",
    ],
)
def test_nothing_is_served_if_compiling_runs_collectives(pair, setting):
    assert [pair(setting), pair(setting)] == [["miss", "miss"]] * 2
