"""Trails and withdrawals on a system service, whose users' own scopes are not shared."""

import pytest
from harness import World, returning
from node import WHY_NOT, Node, install

pytestmark = pytest.mark.skipif(bool(WHY_NOT), reason=str(WHY_NOT))


def test_users_share_a_trail_of_the_nodes_entries_and_cannot_withdraw_them(stack, nginx, keys):
    prefix = install(stack.enter_context(World()).dir)
    first, second = (Node(stack.enter_context(World()), prefix) for _ in range(2))
    for node in (first, second):
        key = node.service.write("key", keys[0].read_text())
        node.start(remote=nginx.url, signing_key=key, sandbox_trees="/usr")
    shared = [first.bob.send(returning(number))["key"] for number in range(8)]
    first.bob.build(first.bob.write("k.c", returning(1)))
    own = first.bob.cli("ls", "--keys").stdout.strip()
    assert "you may not" in first.bob.cli("withdraw", shared[0], status=1).stderr
    first.world.stop()
    trail = (nginx.objects / f"node.{shared[0]}.next").read_bytes().hex()
    assert [key in trail for key in (*shared[1:], own)] == [True] * 7 + [False]
    assert second.alice.send(returning(0)).outcome == "hit"
    second.world.wait_stats(remote_prefetched=7)
