"""The launcher's fixtures."""

import subprocess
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


@pytest.fixture(scope="session")
def c_program(tmp_path_factory):
    """Compiles NAME.c of this folder once, and returns the program."""
    folder = tmp_path_factory.mktemp("programs")

    def compiled(name):
        if not (folder / name).exists():
            source = Path(__file__).with_name(f"{name}.c")
            subprocess.run(
                ["gcc", "-D_GNU_SOURCE", "-pthread", source, "-o", folder / name], check=True
            )
        return folder / name

    return compiled
