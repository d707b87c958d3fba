"""Each test here runs once for each release, and compares with what that release really does."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))
sys.path.insert(0, str(Path(__file__).parents[1] / "cluster"))
pytest.register_assert_rewrite("workload")

from releases import CURRENT, RELEASES, built_release  # noqa: E402


@pytest.fixture(scope="session", params=RELEASES)
def release(request):
    return built_release(request.param)


@pytest.fixture(params=["old client, new daemon", "new client, old daemon"])
def mixed(request, release):
    """The versions of a client and of a daemon."""
    return (release, CURRENT) if request.param.startswith("old") else (CURRENT, release)
