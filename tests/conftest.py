"""Fixtures for every test that drives the real programs, which are taken from $KERNCACHE_BUILD."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent / "lib"))
pytest.register_assert_rewrite("harness")

from harness import World  # noqa: E402


@pytest.fixture
def world():
    """A scratch folder with its own home and environment, and no daemon yet."""
    with World() as made:
        yield made


@pytest.fixture
def kc(world):
    """The same, with a daemon running."""
    world.start()
    return world
