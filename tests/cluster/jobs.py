"""Jobs of many entries, for the tests and the benchmark of cold nodes."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from harness import BUILD, PATIENCE, World, finish
from servers import SEARCH, Redis

PROGRAM = Path(__file__).with_name("many_entries.py")
PACKAGE = {"PYTHONPATH": BUILD / "libexec/kerncache/python", "KERNCACHE_STRICT": 1}


class RedisApart(Redis):
    """In a session of its own, as if on its own machine. Linux shares the cores out by session, and
    each build has one, so dozens of daemons' builds would stall a Redis in the test's session."""

    def start(self) -> None:
        self.launch("setsid", shutil.which("redis-server", path=SEARCH), *self.flags)


def start_job(
    node: World, kind: str, first: int, count: int, threads: int = 1
) -> subprocess.Popen[str]:
    return node.spawn(sys.executable, PROGRAM, kind, first, count, threads, env=PACKAGE)


def run_job(node: World, kind: str, first: int, count: int) -> list[int | None]:
    return json.loads(finish(start_job(node, kind, first, count)).stdout)


def run_everywhere(
    nodes: list[World], kind: str, count: int, threads: int, timeout: float = PATIENCE
) -> int:
    """Runs one job on all nodes at once. Returns the number of jobs in which a request failed."""
    jobs = [start_job(node, kind, 0, count, threads) for node in nodes]
    ended = [finish(job, status=None, timeout=timeout) for job in jobs]
    for job in ended:
        sys.stderr.write(job.stderr[-500:])
    return sum(job.returncode != 0 or json.loads(job.stdout) != [*range(count)] for job in ended)


def total(nodes: list[World], counter: str) -> int:
    return sum(node.stats()[counter] for node in nodes)
