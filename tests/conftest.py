"""Fixtures for every test that drives the real programs, which are taken from $KERNCACHE_BUILD."""

import signal
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent / "lib"))
pytest.register_assert_rewrite("harness")

from harness import World  # noqa: E402


def pytest_configure():
    # A shell starts a background job with SIGINT and SIGQUIT ignored, and nohup does so with
    # SIGHUP. Children inherit an ignored signal, but a signal with a handler has its default there.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    """`-m 'not slow'` also leaves out the tests that have a group of their own in scripts/test."""
    for item in items:
        if any(map(item.get_closest_marker, ("torch", "jits", "wheel"))):
            item.add_marker(pytest.mark.slow)


def pytest_runtest_setup(item):
    if item.get_closest_marker("torch") and not find_spec("torch"):
        pytest.skip("PyTorch is not installed")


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
