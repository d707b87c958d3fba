"""Redis's ACLs and client certificates."""

import re

from harness import ROOT
from servers import Redis, make_certificate
from storing import PATIENT, build, publish, store_findings

LOGIN = {"KERNCACHE_REDIS_USER": "kerncache", "KERNCACHE_REDIS_PASSWORD": "PASSWORD"}


def documented_rule(user):
    manual = (ROOT / "docs/remote-stores.md").read_text()
    return re.search(f"^ACL SETUSER {user} .*", manual, re.MULTILINE)[0].split()


def test_the_documented_acls_are_enough(new_node, redis):
    for user in ("kerncache", "kerncache-reader"):
        assert redis.call(*documented_rule(user)) == "OK"
    flags = (*PATIENT, "--remote", f"{redis.url}/3")
    writer = new_node(redis, *flags, env=LOGIN)
    publish(writer)
    login = LOGIN | {"KERNCACHE_REDIS_USER": "kerncache-reader"}
    reader = new_node(redis, *flags, "--remote-read-only", "yes", env=login)
    assert build(reader).outcome == "hit"
    assert [found["status"] for node in (writer, reader) for found in store_findings(node)] == [
        "ok",
        "ok",
    ]
    writer.stop()
    assert redis.call("ACL", "LOG") == ""


def test_a_refused_release_stops_neither_reads_nor_uploads(new_node, redis):
    publish(new_node(redis, *PATIENT), 1)
    redis.call(*documented_rule("kerncache"), "resetchannels")
    node = new_node(redis, *PATIENT, "--remote-backoff", "1h", env=LOGIN)
    publish(node, 2)
    assert node.stats()["remote_errors"] == 1
    assert (build(node, 1).outcome, publish(node, 3).outcome) == ("hit", "built")
    assert node.log.read_text().count("can't publish to the channel") == 1


def test_an_error_is_whole_but_repeats_no_password(new_node, redis, stack):
    redis.call(*documented_rule("kerncache"), "-select")
    node = new_node(redis, *PATIENT, "--remote", f"{redis.url}/3", env=LOGIN)
    assert "to run the 'select' command" in store_findings(node)[0]["detail"]
    without_auth = stack.enter_context(Redis("--rename-command", "AUTH", ""))
    (found,) = store_findings(new_node(without_auth, *PATIENT, env=LOGIN))
    assert "unknown command" in found["detail"]
    assert "PASSWORD" not in found["detail"]


def test_a_client_certificate_is_shown(new_node, stack, world):
    ours = make_certificate(world.dir)
    key = ours.with_name("key")
    redis = stack.enter_context(Redis(tls=True, clients=ours))
    trusting = (*PATIENT, "--remote-ca-file", redis.ca)
    publish(new_node(redis, *trusting, "--remote-client-cert", ours, "--remote-client-key", key))
    both = world.write("both.pem", ours.read_text() + key.read_text())
    assert build(new_node(redis, *trusting, "--remote-client-cert", both)).outcome == "hit"
    for flags, cause in [
        ((), "without remote-client-cert"),
        (("--remote-client-cert", ours), "private key"),
    ]:
        assert cause in store_findings(new_node(redis, *trusting, *flags))[0]["detail"]
