"""Nodes, each a daemon in a scratch folder of its own, and the stores between them."""

import contextlib
import sys
from pathlib import Path

import pytest
from harness import World

sys.path.insert(0, str(Path(__file__).parent))

from servers import Nginx, Redis

# A node then sends only what its clients' requests need, so that a test can count that.
ON_DEMAND_ONLY = ("--remote-poll", "0", "--remote-prefetch", "0")


@pytest.fixture
def stack():
    with contextlib.ExitStack() as made:
        yield made


@pytest.fixture(scope="session")
def keys():
    """The cluster's secret key, and a stranger's."""
    with World() as world:
        for name in ("ours", "theirs"):
            world.cli("keygen", name)
        yield world.dir / "ours", world.dir / "theirs"


@pytest.fixture
def redis(stack):
    return stack.enter_context(Redis())


@pytest.fixture
def nginx(stack):
    return stack.enter_context(Nginx())


@pytest.fixture(params=["redis", "nginx"])
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def new_node(stack, keys):
    """Starts a node that shares its own scope through a store. Later flags override."""

    def start(store=None, *flags, env=None):
        world = stack.enter_context(World())
        if store:
            shared = (
                "--remote",
                store.url,
                "--remote-scopes",
                "own=team",
                "--signing-key",
                keys[0],
            )
            flags, env = (*shared, *ON_DEMAND_ONLY, *flags), store.env | (env or {})
        world.start(*flags, env=env)
        return world

    return start
