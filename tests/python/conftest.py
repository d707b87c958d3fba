"""Python processes under `kerncache run`, which share one daemon unless a test starts its own."""

import contextlib
import importlib.util
import itertools
import json
import os
import queue
import subprocess
import sys
import textwrap
import threading
import uuid
from pathlib import Path

import pytest
from harness import BUILD, KERNCACHE, NVCC, PATIENCE, ROOT, World, wait_for

PROGRAMS = Path(__file__).parent / "programs"


class Python:
    """A running Python. Each line that it prints is read as JSON where it can be."""

    def __init__(self, process, log):
        self.process, self.pid, self.log = process, process.pid, log
        self.signal = process.send_signal
        self.lines = queue.SimpleQueue()
        threading.Thread(target=self._collect, daemon=True).start()

    def _collect(self):
        for line in self.process.stdout:
            try:
                self.lines.put(json.loads(line))
            except ValueError:
                self.lines.put(line.rstrip("\n"))
        self.lines.put(EOFError)

    @property
    def errors(self):
        return self.log.read_text()

    def read(self):
        line = self.lines.get(timeout=PATIENCE)
        assert line is not EOFError, self.errors
        return line

    def write(self, line=""):
        print(line, file=self.process.stdin, flush=True)

    def finish(self, timeout=PATIENCE):
        """Ends its input, and returns the rest of its output."""
        self.process.stdin.close()
        assert self.process.wait(timeout) == 0, self.errors
        return list(iter(lambda: self.lines.get(timeout=PATIENCE), EOFError))

    def failure(self):
        assert self.process.wait(PATIENCE) != 0
        return self.errors


@pytest.fixture(scope="session")
def node():
    with World() as world:
        world.start("--jobs", "8")
        yield world


@pytest.fixture
def own_daemon():
    with contextlib.ExitStack() as stack:

        def start(*flags):
            world = stack.enter_context(World())
            world.start(*flags)
            return world

        yield start


@pytest.fixture
def salt():
    """Keeps a test's keys apart from those of the others."""
    return uuid.uuid4().hex


@pytest.fixture
def waiting(node):
    """Returns once that many requests wait for another's lease."""

    def waiters():
        stats = node.stats()
        return stats["waiting"] - stats["running"] - stats["queued"]  # less each build's own

    return lambda count: wait_for(lambda: waiters() == count, f"{count} waiters", 20)


@pytest.fixture
def in_process(node, monkeypatch):
    for name in [name for name in os.environ if name.startswith("KERNCACHE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KERNCACHE_BUILD", str(BUILD))
    monkeypatch.setenv("KERNCACHE_SOCKET", str(node.socket))
    monkeypatch.setenv("KERNCACHE_STRICT", "1")


@pytest.fixture
def python(node, tmp_path, salt):
    """Starts a script or a text, with a Triton folder of its own. Other keywords are variables."""
    numbers, started = itertools.count(), []

    def start(script, run=True, options=(), **variables):
        number = next(numbers)
        if isinstance(script, str):
            text, script = textwrap.dedent(script), tmp_path / f"program{number}.py"
            script.write_text(text)
        env = {
            "SALT": salt,
            "KERNCACHE_STRICT": "1",
            "TRITON_CACHE_DIR": tmp_path / f"triton{number}",
            "PYTHONPATH": PROGRAMS,
        }
        if not run:
            env |= {"PYTHONPATH": f"{PROGRAMS}:{ROOT}/client/python", "KERNCACHE_BUILD": BUILD}
        command = [*([KERNCACHE, "run", "--"] if run else []), sys.executable, *options, script]
        log = tmp_path / f"errors{number}"
        with log.open("w") as errors:
            process = node.spawn(
                *command, env=env | variables, cwd=tmp_path, stdin=subprocess.PIPE, stderr=errors
            )
        started.append(process)
        return Python(process, log)

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def triton():
    if not importlib.util.find_spec("triton"):
        pytest.skip("Triton is not installed")


@pytest.fixture
def nvcc():
    if not NVCC:
        pytest.skip("the CUDA toolkit is not installed")
    return Path(NVCC).resolve()
