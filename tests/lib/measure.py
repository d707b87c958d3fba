"""What the benchmarks share."""

import importlib.util
import itertools
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import BUILD

BENCH_CLIENT = BUILD / "tests" / "bench-client"
QUIET = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]


def spawn(argv, env):
    """With posix_spawn, whose own cost is small and the same for all."""
    return os.posix_spawn(argv[0], [str(a) for a in argv], env, file_actions=QUIET)


def seconds(commands, env, copies=1):
    """The wall time of the commands in turn, each in `copies` processes at once."""
    start = time.perf_counter()
    for argv in commands:
        for pid in [spawn(argv, env) for _ in range(copies)]:
            assert os.waitpid(pid, 0)[1] == 0, argv
    return time.perf_counter() - start


def medians(contenders, rounds):
    """Takes turns, so that noise falls on all alike. Each contender is called with the round."""
    times = [[run(i) for run in contenders.values()] for i in range(rounds)]
    return dict(zip(contenders, map(statistics.median, zip(*times, strict=True)), strict=True))


def memory_of(pid, field="VmRSS"):
    """In MB."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def fill_bytecode_cache():
    """Or else the first contender would compile PyTorch's Python for the others."""
    packages = ["torch", "triton", "sympy", "networkx"]
    folders = [importlib.util.find_spec(name).submodule_search_locations[0] for name in packages]
    subprocess.run([sys.executable, "-m", "compileall", "-qq", "-j0", *folders])


def table(header, rows):
    """Prints each row as soon as `rows` gives it."""
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print(flush=True)
