"""A store that is down, stalled, full or wrong fails no build, and is then left alone."""

import signal

import pytest
from harness import returning, wait_for
from servers import Nginx, Relay

LARGE = "const char table[1 << 20] = {1};"
HASTY = ("--remote-timeout", "500ms")


def build(node, value=1, before=""):
    module = node.build("-", input=returning(value, before))
    assert module.value == value
    return module.outcome


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stalled"])
def test_a_store_that_fails_in_mid_transfer_costs_one_request(new_node, store, stack, fault):
    writer = new_node(store)
    build(writer, 1, LARGE)
    writer.wait_stats(remote_uploads=1)
    relay = stack.enter_context(Relay(store, 300_000, lambda: store.process.send_signal(fault)))
    node = new_node(relay, *HASTY)
    assert (build(node, 1, LARGE), build(node, 2)) == ("built", "built")
    assert relay.budget <= 0
    node.wait_stats(remote_errors=1, remote_hits=0, remote_dropped=2, entries=2)
    assert not list((node.cache / "tmp").glob("entry-*"))


def test_half_an_upload_is_never_found(new_node, store, stack):
    writer = new_node(stack.enter_context(Relay(store, 300_000, lambda: None)), *HASTY)
    build(writer, 1, LARGE)
    writer.wait_stats(remote_dropped=1)
    reader = new_node(store, "--remote-read-only", "yes")
    assert (build(reader, 1, LARGE), reader.stats()["remote_rejected"]) == ("built", 0)


def test_a_local_hit_does_not_wait_behind_a_stalled_look_up(new_node, redis):
    node = new_node(redis, "--remote-timeout", "10min")
    build(node)
    node.wait_stats(remote_uploads=1)
    redis.process.send_signal(signal.SIGSTOP)
    stuck = node.start_build(node.write("k.c", returning(2)))
    node.wait_stats(waiting=1)
    assert (build(node), stuck.poll()) == ("hit", None)
    redis.process.send_signal(signal.SIGCONT)


def test_a_full_redis_still_serves_what_it_has(new_node, redis):
    writer, node = new_node(redis), new_node(redis)
    build(writer)
    writer.wait_stats(remote_uploads=1)
    redis.call("CONFIG", "SET", "maxmemory", "1")
    assert (build(node, 2), build(node, 1)) == ("built", "hit")
    node.wait_stats(remote_errors=1, remote_dropped=1)
    assert "OOM" in node.log.read_text()


def test_a_store_is_used_again_after_its_rest_and_after_a_restart(new_node, redis):
    node = new_node(redis, "--remote-backoff", "1ms")
    redis.kill()
    build(node, 1)
    node.wait_stats(remote_dropped=1)
    redis.start()
    build(node, 2)
    node.wait_stats(remote_uploads=1)
    errors = node.stats()["remote_errors"]
    redis.call("CLIENT", "KILL", "TYPE", "normal")
    build(node, 3)
    node.wait_stats(remote_uploads=2, remote_errors=errors)


@pytest.mark.parametrize(("answer", "tries"), [("502", 3), ("403", 1), ("302 /elsewhere", 1)])
def test_only_passing_errors_are_tried_again(new_node, stack, answer, tries):
    nginx = stack.enter_context(Nginx(f"return {answer};"))
    node = new_node(nginx)
    assert build(node) == "built"
    node.wait_stats(remote_errors=1, remote_dropped=1)
    wait_for(lambda: len(nginx.requests()) == tries)


def test_a_server_of_the_wrong_kind_is_left_alone(new_node, nginx):
    node = new_node(nginx, "--remote", nginx.url.replace("http", "redis").removesuffix("/cache"))
    assert build(node) == "built"
    node.wait_stats(remote_errors=1)
