"""Fixtures for a node with several users."""

import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("node")

from node import WHY_NOT, Node, install  # noqa: E402


@pytest.fixture(scope="session")
def prefix():
    if WHY_NOT:
        pytest.skip(WHY_NOT)
    with tempfile.TemporaryDirectory(prefix="kc-prefix-") as folder:
        yield install(Path(folder))


@pytest.fixture
def idle(world, prefix):
    """A node whose daemon is not started yet."""
    return Node(world, prefix)


@pytest.fixture
def node(idle):
    idle.start()
    assert "no sandbox" not in idle.log()
    return idle
