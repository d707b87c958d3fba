"""Users of a system service stay apart in bundles and in remote stores."""

import pytest
from harness import World, returning
from node import ALICE, WHY_NOT, Node, install

pytestmark = pytest.mark.skipif(bool(WHY_NOT), reason=str(WHY_NOT))


@pytest.fixture(scope="module")
def prefix():
    with World() as world:
        yield install(world.dir)


def build_own(user):
    """A source in a private home is built by its user, into that user's scope."""
    user.write("k.c", returning(1))
    return user.build("k.c").outcome


def test_a_user_exports_and_imports_only_their_own(world, prefix):
    node = Node(world, prefix).start()
    alice, bob = node.alice, node.bob
    build_own(alice)
    assert "no entry to export" in bob.cli("export", "bundle", status=1).stderr
    assert not (bob.home / "bundle").exists()
    assert "not yours" in bob.cli("export", "--scope", f"user-{ALICE}", "b", status=1).stderr
    assert alice.json("export", "bundle")["entries"] == 1
    bob.write("gift", (alice.home / "bundle").read_bytes())
    bob.cli("import", "--node", "gift", status=1)
    bob.cli("import", "gift")
    assert (build_own(bob), build_own(node.mallory)) == ("hit", "built")


def test_only_listed_scopes_travel_and_only_to_their_audience(stack, prefix, redis, keys):
    first, second = (Node(stack.enter_context(World()), prefix) for _ in range(2))
    for node in (first, second):
        key = node.service.write("key", keys[0].read_text())
        scopes = f"node, user-{ALICE}=alice"
        node.start(remote=redis.url, signing_key=key, remote_scopes=scopes, sandbox_trees="/usr")
    assert (build_own(first.alice), build_own(first.bob)) == ("built", "built")
    first.bob.send(returning(2))
    first.world.stop()
    assert sorted(name.split(".")[0] for name in redis.call("KEYS", "*.v1").split()) == [
        "kerncache:alice",
        "kerncache:node",
    ]
    assert (build_own(second.alice), build_own(second.bob)) == ("hit", "built")
    assert second.mallory.send(returning(2)).outcome == "hit"
