"""JAX jobs of two processes over loopback, in which a compile waits for the other process's."""

import socket

import pytest

pytestmark = pytest.mark.jits

PRELOAD = ["jax_program"]
HEADER = "from jax_program import *"
JOINT = "say(compiles_jointly())"
IMPATIENT = "from kerncache.adapters.jax import _joint; _joint._spare_seconds = 0"
BOTH_COMPILE, BOTH_LOAD = [[True], [True]], [[False], [False]]


@pytest.fixture
def pair(ranks):
    """Runs a job with a process on each of two nodes, and gives what each said."""

    def run(first, second, text=JOINT, each=({}, {}), fails=False):
        with socket.socket() as reserved:  # the coordinator binds with SO_REUSEPORT too
            reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            reserved.bind(("127.0.0.1", 0))
            port = reserved.getsockname()[1]
            variables = [
                {"PORT": port, "KERNCACHE_SOCKET": node.socket} | own
                for node, own in zip((first, second), each, strict=True)
            ]
            program = f"join()\ntry:\n    {text}\nfinally:\n    jax.distributed.shutdown()"
            done = ranks(program, *variables, fails=fails)
        return [rank.errors if fails else rank.said for rank in done]

    return run


def test_a_node_with_one_place_in_its_pool_serves_both(new_node, pair):
    node = new_node("--jobs", "1")
    assert pair(node, node) == BOTH_COMPILE
    assert pair(node, node) == BOTH_LOAD


@pytest.mark.parametrize("cold_rank", [0, 1])
def test_if_one_misses_both_compile(kc, new_node, pair, cold_rank):
    pair(kc, kc)
    nodes = [kc, kc]
    nodes[cold_rank] = new_node()
    assert pair(*nodes) == BOTH_COMPILE
    assert pair(*nodes) == BOTH_LOAD


def test_executables_from_different_compiles_are_not_mixed(kc, new_node, pair):
    other = new_node()
    pair(kc, kc)
    pair(other, other)
    assert pair(kc, other) == BOTH_COMPILE
    assert pair(kc, other) == BOTH_LOAD


@pytest.mark.parametrize("rank", [0, 1])
def test_a_process_that_does_not_vote_holds_nobody_for_ever(kc, pair, rank):
    pair(kc, kc)
    absent = f"jax.config.update('jax_enable_compilation_cache', jax.process_index() != {rank})"
    assert pair(kc, kc, f"{IMPATIENT}; {absent}; {JOINT}") == BOTH_COMPILE


def test_a_process_that_comes_after_the_verdict_follows_it(kc, pair):
    pair(kc, kc)
    store = "jax._src.distributed.global_state.client"
    announcing = f"during_compile.append(lambda: {store}.key_value_set('begun', '1', True))"
    waiting = f"jax.process_index() and {store}.blocking_key_value_get('begun', 30_000)"
    assert pair(kc, kc, f"{IMPATIENT}; {announcing}; {waiting}; {JOINT}") == BOTH_COMPILE


def test_a_node_without_a_daemon_makes_both_compile(kc, new_node, pair):
    pair(kc, kc)
    stopped = new_node()
    stopped.stop()
    assert pair(kc, stopped, each=({}, {"KERNCACHE_STRICT": 0})) == BOTH_COMPILE


def test_recache_in_one_process_makes_both_compile(kc, pair):
    pair(kc, kc)
    assert pair(kc, kc, each=({}, {"KERNCACHE_RECACHE": 1})) == BOTH_COMPILE
    assert pair(kc, kc) == BOTH_LOAD


def test_a_required_hit_fails_both_if_one_lacks_it(kc, new_node, pair):
    required = [{"KERNCACHE_REQUIRE_HIT": 1}] * 2
    pair(kc, kc)
    assert pair(kc, kc, each=required) == BOTH_LOAD
    for errors in pair(kc, new_node(), each=required, fails=True):
        assert "MissError" in errors


def test_a_program_of_one_process_needs_no_vote(kc, pair):
    alone = "jax.devices(); jax.process_index() and say(compiles())"
    assert pair(kc, kc, alone) == [[], [True]]
    assert pair(kc, kc, alone) == [[], [False]]
