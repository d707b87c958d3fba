"""NVRTC and its callers, from NVIDIA's packages on PyPI, with no GPU."""

import json
import os
import sys
import textwrap
from pathlib import Path

import pytest
from harness import BUILD, KERNCACHE, World, finish

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE / "programs"))

from plain_nvrtc import LIBRARY  # noqa: E402


def pytest_runtest_setup():
    if not LIBRARY:
        pytest.skip("NVRTC is not installed")


@pytest.fixture(scope="session")
def node():
    with World() as world:
        world.start("--jobs", "8")
        yield world


@pytest.fixture
def here(node, tmp_path, monkeypatch):
    """This process as a client, in an empty working folder."""
    for name in [name for name in os.environ if name.startswith("KERNCACHE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KERNCACHE_BUILD", str(BUILD))
    monkeypatch.setenv("KERNCACHE_SOCKET", str(node.socket))
    monkeypatch.setenv("KERNCACHE_STRICT", "1")
    monkeypatch.chdir(tmp_path)
    return tmp_path


class Jobs:
    """Pythons, each with a home of its own as in a fresh container. They print lines of JSON."""

    def __init__(self, node, folder):
        self.node, self.folder, self.count = node, folder, 0
        # A rank waits for each build, whatever else runs on this host.
        self.env = {"PYTHONPATH": HERE / "programs", "KERNCACHE_STRICT": 1, "WORLD_SIZE": 2}

    def start(self, text, stock=False, **variables):
        self.count += 1
        home = self.folder / f"home{self.count}"
        home.mkdir()
        script = self.folder / "job.py"
        if not script.exists() or script.read_text() != textwrap.dedent(text):
            script.write_text(textwrap.dedent(text))
        env = self.env | {"HOME": home} | variables
        prefix = [] if stock else [KERNCACHE, "run", "--"]
        return self.node.spawn(*prefix, sys.executable, script, env=env, cwd=self.folder)

    def finish(self, process):
        done = finish(process, timeout=300)
        self.errors = done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def run(self, text, **options):
        """Also sets `builds`, `hits` and `errors`."""
        before = self.node.stats()
        said = self.finish(self.start(text, **options))
        after = self.node.stats()
        self.builds, self.hits = (after[name] - before[name] for name in ("builds", "hits"))
        return said


@pytest.fixture
def jobs(kc):
    return Jobs(kc, kc.dir)
