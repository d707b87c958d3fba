"""`kerncache withdraw` takes an entry out of the stores, and off every node."""

import json
import shutil

import pytest
from harness import returning, wait_for
from jobs import run_job
from servers import Folder, Nginx

POLLING = ("--remote-poll", "1ms")
LIST = f"team.{'0' * 64}.withdrawn"


def build(node, value=1):
    return node.build("-", input=returning(value))


def publish(node, value=1):
    uploads = node.stats()["remote_uploads"]
    module = build(node, value)
    assert module.outcome == "built"
    wait_for(lambda: node.stats()["remote_uploads"] > uploads, "the upload")
    return module["key"]


def withdraw(node, *arguments):
    return json.loads(node.cli("withdraw", "--json", *arguments).stdout)


def wait_for_a_whole_poll(nginx):
    """For a test with one node that polls."""
    before = sum(LIST in line for line in nginx.requests())
    wait_for(lambda: sum(LIST in line for line in nginx.requests()) >= before + 2, "two polls")


@pytest.mark.parametrize("kind", ["redis", "nginx", "folder"])
def test_warm_nodes_drop_their_copies_and_a_fresh_build_is_shared(new_node, request, stack, kind):
    store = stack.enter_context(Folder()) if kind == "folder" else request.getfixturevalue(kind)
    builder, warm, operator = new_node(store, *POLLING), new_node(store, *POLLING), new_node(store)
    key = publish(builder)
    publish(builder, 2)
    assert (build(warm).outcome, build(warm, 2).outcome) == ("hit", "hit")
    warm.cli("pin", key)

    assert withdraw(operator, key.upper()) == {"keys": 1, "deleted": 1, "dropped": 0}
    builder.wait_stats(withdrawn=1, entries=1)
    warm.wait_stats(withdrawn=1, entries=1)
    assert publish(warm) == key
    assert (build(builder).outcome, build(new_node(store, *POLLING)).outcome) == ("hit", "hit")


def test_a_fresh_build_that_is_equal_in_every_byte_stays(new_node, nginx):
    builder, other = new_node(nginx), new_node(nginx, *POLLING)
    run_job(builder, "groups", 0, 1)
    builder.wait_stats(remote_uploads=1)
    assert withdraw(builder, "--program", "test") == {"keys": 1, "deleted": 1, "dropped": 1}
    assert [path.name for path in nginx.objects.iterdir()] == [LIST]
    wait_for_a_whole_poll(nginx)
    run_job(builder, "groups", 0, 1)
    builder.wait_stats(remote_uploads=2)
    assert run_job(other, "probes", 0, 1) == [0]
    wait_for_a_whole_poll(nginx)
    other.wait_stats(withdrawn=0, entries=1)


def test_a_node_that_was_off_drops_even_what_it_built_itself_at_its_start(new_node, redis, keys):
    absent = new_node()
    build(absent)
    absent.stop()
    operator = new_node(redis)
    withdraw(operator, publish(operator)[:8])
    assert redis.call("TTL", f"kerncache:{LIST}") == "-1"
    reading = ("--remote-read-only", "yes", "--trusted-keys", f"{keys[0]}.pub")
    absent.start("--remote", redis.url, "--remote-scopes", "own=team", *reading)
    absent.wait_stats(withdrawn=1, entries=0)


def test_nothing_brings_a_withdrawn_entry_back(new_node, nginx):
    operator, node = new_node(nginx), new_node(nginx, *POLLING)
    key = publish(operator)
    operator.cli("export", node.dir / "bundle")
    backup = shutil.copytree(nginx.objects, operator.dir / "backup")
    withdraw(operator, key)
    wait_for_a_whole_poll(nginx)

    listed = (nginx.objects / LIST).read_bytes()
    (nginx.objects / LIST).unlink()
    shutil.copytree(backup, nginx.objects, dirs_exist_ok=True)
    node.cli("build", "-", input=returning(1), env={"KERNCACHE_REQUIRE_HIT": 1}, status=1)
    node.cli("import", "bundle")
    node.wait_stats(withdrawn=1, entries=0, remote_hits=0)
    wait_for((nginx.objects / LIST).exists, "the list to be put back")
    assert (nginx.objects / LIST).read_bytes() == listed


def test_another_audience_of_the_scope_does_not_bring_it_back(new_node, nginx):
    source, operator = new_node(nginx, "--remote-scopes", "own=mine"), new_node(nginx)
    node = new_node(nginx, *POLLING, "--remote-scopes", "own=team, own=mine")
    key = publish(source)
    assert build(node).outcome == "hit"
    withdraw(operator, key)
    node.wait_stats(withdrawn=1)
    assert build(node).outcome == "built"


def test_a_withdrawal_counts_only_as_it_was_signed_by_a_trusted_key(new_node, nginx, keys):
    node = new_node(nginx, *POLLING, "--remote-read-only", "yes")
    stranger = new_node(nginx, "--signing-key", keys[1])
    operator, rival = new_node(nginx), new_node(nginx, "--remote-scopes", "own=rivals")
    key, other_key = publish(operator), "ab" * 32
    assert build(node).outcome == "hit"
    withdraw(stranger, key)
    withdraw(rival, key)
    strangers = (nginx.objects / LIST).read_bytes()
    withdraw(operator, other_key)
    both = (nginx.objects / LIST).read_bytes()
    assert strangers in both
    altered = both.replace(bytes.fromhex(other_key), bytes.fromhex(key))
    moved = (nginx.objects / LIST.replace("team", "rivals")).read_bytes()
    operator.write("list", altered + moved + b"\x0a\x00").rename(nginx.objects / LIST)
    wait_for(lambda: "4 of the withdrawals for team are ignored" in node.log.read_text())
    operator.write("list", b"<html>").rename(nginx.objects / LIST)
    wait_for(lambda: "withdrawals for team is malformed" in node.log.read_text())
    assert build(node).outcome == "hit"


def test_many_keys_go_at_once(new_node, redis):
    operator, node = new_node(redis), new_node(redis, *POLLING)
    run_job(operator, "groups", 0, 70)
    operator.wait_stats(remote_uploads=70)
    run_job(node, "probes", 0, 70)
    assert withdraw(operator, "--kind", "group") == {"keys": 70, "deleted": 70, "dropped": 70}
    assert not redis.call("KEYS", "*.v1") + redis.call("KEYS", "*.0")
    node.wait_stats(withdrawn=70, entries=0)


def test_a_stalled_withdrawal_delays_no_hit(new_node, redis):
    node = new_node(redis, "--remote-timeout", "10min", *POLLING)
    publish(node)
    redis.call("CLIENT", "PAUSE", 600_000, "WRITE")
    stuck = node.spawn(node.kerncache, "withdraw", "ab" * 32)  # it holds the polls' thread
    wait_for(lambda: "blocked_clients:1" in redis.call("INFO", "clients"))
    assert (build(node).outcome, stuck.poll()) == ("hit", None)
    redis.call("CLIENT", "UNPAUSE")
    assert stuck.wait() == 0


def test_a_store_that_fails_is_named_and_the_others_are_mended(new_node, redis, stack):
    nginx = stack.enter_context(Nginx('if ($request_method = "DELETE") { return 403; }'))
    operator = new_node(nginx, "--remote", f"{nginx.url}, {redis.url}")
    key = build(operator)["key"]
    operator.wait_stats(remote_uploads=2)
    said = operator.cli("withdraw", key, status=1).stderr
    assert all(part in said for part in (nginx.url, "delete the entry", "403"))
    assert (nginx.objects / LIST).exists()
    assert not redis.call("KEYS", "*.v1")
    assert operator.stats()["entries"] == 0


def test_a_withdrawal_can_be_repeated_as_soon_as_the_store_is_back(new_node, redis):
    operator = new_node(redis, "--remote-backoff", "10min")
    redis.kill()
    assert str(redis.port) in operator.cli("withdraw", "ab" * 32, status=1).stderr
    redis.start()
    assert withdraw(operator, "ab" * 32)["keys"] == 1


def test_a_request_that_cannot_be_met_says_why(new_node, nginx):
    node, reader, key = new_node(nginx), new_node(nginx, "--remote-read-only", "yes"), "ab" * 32
    for asked, arguments, status, cause in [
        (node, [], 2, "name a key or a filter"),
        (node, ["matmul"], 2, "not a key"),
        (node, ["abcd"], 1, "no entry has a key that starts with"),
        (node, ["--label", "none*"], 1, "no entry on this node passes"),
        (reader, [key], 1, "remote-read-only"),
        (new_node(), [key], 1, "no remote store"),
    ]:
        assert cause in asked.cli("withdraw", *arguments, status=status).stderr
    assert not nginx.requests()
