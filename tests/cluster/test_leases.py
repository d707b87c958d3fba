"""One build for the whole cluster."""

import time

import pytest
from harness import built, finish, returning, wait_for

SHORT = ("--remote-lease-time", "900ms")
LONG = ("--remote-lease-time", "10min")  # so that only a wake-up ends a wait


@pytest.fixture
def gate(world):
    world.write("k.c", returning(3))
    return world.gate()


@pytest.fixture
def ask(world, gate):
    return lambda node: node.start_build("--compiler", gate.path, world.dir / "k.c", cwd=world.dir)


def test_four_nodes_with_eight_clients_each_compile_once(new_node, redis, gate, ask):
    nodes = [new_node(redis, *LONG) for _ in range(4)]
    clients = [ask(node) for node in nodes for _ in range(8)]
    for node in nodes:
        node.wait_stats(waiting=8)
    wait_for(lambda: sum(node.stats()["remote_waits"] for node in nodes) == 3)
    gate.open()
    assert {built(client).value for client in clients} == {3}
    assert len(gate.pids()) == sum(node.stats()["builds"] for node in nodes) == 1
    wait_for(lambda: not redis.call("KEYS", "*.lease"), "the lease to go")


def test_a_lease_is_renewed_and_passes_on_when_its_node_dies(new_node, redis, gate, ask):
    holder, waiter = new_node(redis, *SHORT), new_node(redis, *SHORT)
    first = ask(holder)
    gate.wait()
    second = ask(waiter)
    time.sleep(2)  # over twice the lease's time
    assert {"remote_waits": 1, "builds": 0}.items() <= waiter.stats().items()
    holder.crash()
    first.kill()
    waiter.wait_stats(builds=1)
    gate.open()
    assert built(second).outcome == "built"


def test_a_cancelled_build_passes_on_at_once(new_node, redis, gate, ask):
    holder, waiter = new_node(redis, *LONG), new_node(redis, *LONG)
    first = ask(holder)
    gate.wait()
    second = ask(waiter)
    waiter.wait_stats(remote_waits=1)
    first.kill()
    waiter.wait_stats(builds=1)
    gate.open()
    assert built(second).value == 3


def test_a_failed_build_fails_everywhere_and_is_not_stored(new_node, redis, world, gate, ask):
    world.write("k.c", "#error broken\n")
    nodes = [new_node(redis, *LONG) for _ in range(3)]
    clients = [ask(node) for node in nodes]
    wait_for(lambda: sum(node.stats()["remote_waits"] for node in nodes) == 2)
    gate.open()
    assert all("broken" in finish(client, status=1).stderr for client in clients)
    wait_for(lambda: redis.call("DBSIZE") == "0")


@pytest.mark.parametrize("cause", ["remote-wait", "redis dies"])
def test_a_wait_for_a_stuck_holder_ends(new_node, redis, gate, ask, cause):
    flags = (*LONG, "--remote-wait", "300ms") if cause == "remote-wait" else SHORT
    holder, waiter = new_node(redis, *LONG), new_node(redis, *flags)
    clients = [ask(holder)]
    gate.wait()
    clients.append(ask(waiter))
    waiter.wait_stats(remote_waits=1)
    if cause == "redis dies":
        redis.kill()
    gate.wait(2)
    gate.open()
    assert [built(client).outcome for client in clients] == ["built"] * 2


def test_a_queued_build_leaves_the_lease_to_an_idle_node(new_node, redis, world, gate, ask):
    flags = (*LONG, "--jobs", 1, "--express-jobs", "no")
    busy, idle = new_node(redis, *flags), new_node(redis, *flags)
    blocker = ask(busy)
    gate.wait()
    source = world.write("short.c", returning(4))
    queued = busy.start_build(source, cwd=world.dir)
    busy.wait_stats(queued=1)
    assert idle.build(source, cwd=world.dir, timeout=20).outcome == "built"
    assert built(queued).outcome == "hit"  # while the only worker is still taken
    gate.open()
    finish(blocker)


def test_a_wait_for_another_node_takes_no_worker(new_node, redis, world, gate, ask):
    holder = new_node(redis, *LONG)
    waiter = new_node(redis, *LONG, "--jobs", 1, "--express-jobs", "no")
    clients = [ask(holder)]
    gate.wait()
    clients.append(ask(waiter))
    waiter.wait_stats(remote_waits=1)
    assert waiter.build(world.write("short.c", returning(4))).value == 4
    gate.open()
    assert [built(client).outcome for client in clients] == ["built", "hit"]
