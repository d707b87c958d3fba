"""What a release stored opens whole, and hits: its store, its bundles and its remote entries."""

import json

import pytest
from harness import World
from releases import CURRENT
from servers import Redis
from workload import ENTRIES, assert_all_hit, fill


@pytest.fixture
def old_node(release):
    """Another node, which runs the release."""
    with World() as node:
        release.use(node)
        yield node


def test_its_store(world, release):
    def listing():
        names = ("id", "label", "kind", "program", "scope", "bytes", "created_ms", "pinned")
        rows = json.loads(world.cli("ls", "--json").stdout)
        return sorted([row[name] for name in names] for row in rows)

    release.serve(world)
    fill(world, release)
    world.cli("pin", "--label", "pair")
    entries = listing()
    world.stop()

    CURRENT.serve(world)
    CURRENT.use(world)
    assert listing() == entries
    world.cli("verify")
    assert_all_hit(world, CURRENT)


@pytest.mark.parametrize("signed", [False, True], ids=["unsigned", "signed"])
def test_its_bundle(world, old_node, release, signed):
    release.serve(old_node)
    fill(old_node, release)
    old_node.cli("keygen", "key")
    old_node.cli("export", *["--sign", "key"] * signed, world.dir / "bundle")

    CURRENT.serve(world, "--trusted-keys", old_node.dir / "key.pub")
    report = json.loads(world.cli("import", *["--node"] * signed, "--json", "bundle").stdout)
    assert (report["entries"], report["skipped"]) == (ENTRIES, 0)
    assert_all_hit(world, CURRENT)


def test_its_remote_entries(world, old_node, release):
    redis = old_node.cleanup.enter_context(Redis())
    old_node.cli("keygen", "key")
    flags = ["--remote", redis.url, "--remote-scopes", "own=team", "--remote-timeout", "20s"]
    flags += ["--signing-key", old_node.dir / "key"]
    release.serve(old_node, *flags)
    fill(old_node, release)
    old_node.wait_stats(remote_uploads=ENTRIES)
    old_node.stop()

    CURRENT.serve(world, *flags)
    assert_all_hit(world, CURRENT)
    assert {"remote_hits": ENTRIES, "remote_errors": 0}.items() <= world.stats().items()
    world.stop()


def test_its_remote_entry_for_a_command_whose_key_has_changed(world, old_node, release):
    redis = old_node.cleanup.enter_context(Redis())
    old_node.cli("keygen", "key")
    flags = ["--remote", redis.url, "--remote-scopes", "own=team", "--remote-timeout", "20s"]
    flags += ["--signing-key", old_node.dir / "key"]
    line = ("gcc", "-c", "m.c", "-o", "unusual.o")
    for node in (old_node, world):
        node.write("m.c", "int m;\n")
    release.serve(old_node, *flags)
    old_node.cli(*line)
    old_node.wait_stats(remote_uploads=1)

    CURRENT.serve(world, *flags)
    world.cli(*line, env={"KERNCACHE_REQUIRE_HIT": 1})
    world.cli(*line, "-O2")
    assert len(json.loads(world.cli("why", "--json").stdout)) == 1
    for node in (old_node, world):
        node.stop()
