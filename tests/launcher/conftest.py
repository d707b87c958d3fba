"""The launcher's fixtures."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))
pytest.register_assert_rewrite("launching")

from launching import Launcher  # noqa: E402


@pytest.fixture
def launch(kc):
    """Runs `kerncache COMPILER ...` against a daemon, and tells what the cache did."""
    return Launcher(kc)
