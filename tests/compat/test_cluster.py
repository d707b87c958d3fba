"""Nodes and clients of a release, in one cluster with those of this build."""

import contextlib

import pytest
from harness import World, returning, wait_for
from releases import CURRENT
from servers import Nginx


@pytest.fixture
def new_node(world):
    world.cli("keygen")
    with contextlib.ExitStack() as stack:
        store = stack.enter_context(Nginx())
        flags = ("--remote", store.url, "--remote-scopes", "own=team")

        def start(client, daemon):
            node = stack.enter_context(World())
            daemon.serve(node, *flags, "--signing-key", world.dir / "kerncache.key")
            client.use(node)
            return node

        yield start


def build(node):
    return node.build("-", input=returning(1))


def publish(node):
    key = build(node)["key"]
    wait_for(lambda: node.stats()["remote_uploads"], "the upload")
    return key


def test_every_pair_of_versions_fetches_what_the_other_uploaded(new_node, mixed):
    client, daemon = mixed
    publish(new_node(client, client))
    assert build(new_node(client, daemon)).outcome == "hit"


def test_its_nodes_keep_a_withdrawn_entry_but_neither_fetch_nor_spread_it(new_node, release):
    old, new = new_node(release, release), new_node(CURRENT, CURRENT)
    key = publish(old)
    assert build(new).outcome == "hit"
    new.cli("withdraw", key)
    assert build(old).outcome == "hit"
    cold = new_node(release, release)
    assert build(cold).outcome == "built"
    publish(cold)
    assert cold.stats()["remote_rejected"] == 0
    assert build(new).outcome == "hit"
