"""Seconds to the first result of a job that autotunes, beside stock Triton and PyTorch.

It needs a GPU, which all ranks share. Every run has the same paths. Each rank has a cache key tag
of its own, since on separate GPUs no two ranks would share a graph. All processes import and start
CUDA first, from one filled bytecode cache, and then take their turns.
"""

import argparse
import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))

from harness import KERNCACHE, World

JOB = Path(__file__).with_name("tuning_job.py")
JOBS = ["triton", "max-autotune"]

# In the order in which they run: whether kerncache is used, whether the frameworks' folders are
# emptied first, and the run to compare with.
RUNS = {
    "stock-cold": (False, True, None),
    "stock-warm": (False, False, None),
    "cold": (True, True, "stock-cold"),
    "fresh-container": (True, True, "stock-warm"),
}


def target(job, ranks, run):
    if run == "cold":
        return 1.03 if ranks == 1 else 0.5
    return 0.33 if job == "triton" else 1.25


def spawn(world, job, run, rank, ranks):
    env = {name: value for name, value in os.environ.items() if not name.startswith("KERNCACHE_")}
    env |= {name: world.env[name] for name in ("HOME", "TMPDIR")}
    env["TORCH_COMPILE_CACHE_KEY_TAG"] = f"rank{rank}"
    env["OMP_NUM_THREADS"] = 1 if ranks > 1 else None  # as torchrun does
    env["PYTHONDONTWRITEBYTECODE"] = None
    command = [*([KERNCACHE, "run", "--"] if RUNS[run][0] else []), sys.executable, JOB, job]
    return world.spawn(*command, env=env, stdin=subprocess.PIPE, stderr=None)


def measure(world, run, processes):
    """The slowest rank's report, with the benchmarks of all and the speed of the first's code."""
    if RUNS[run][1]:
        for path in [*world.tmp.glob("torchinductor_*/*"), world.home / ".triton"]:
            shutil.rmtree(path, ignore_errors=True)
    for process in processes:
        print(file=process.stdin, flush=True)
    reports = [json.loads(process.stdout.readline()) for process in processes]
    print(file=processes[0].stdin, flush=True)
    microseconds = float(processes[0].stdout.readline())
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0] * len(processes)
    totals = {"benchmarks": sum(each["benchmarks"] for each in reports), "speed": microseconds}
    return max(reports, key=lambda each: each["seconds"]) | totals


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def series(world, job, ranks, runs, details):
    started = {run: [spawn(world, job, run, rank, ranks) for rank in range(ranks)] for run in runs}
    for processes in started.values():
        assert [process.stdout.readline() for process in processes] == ["imported\n"] * ranks
    seconds = {}
    for run in runs:
        report = measure(world, run, started[run])
        seconds[run], stock = report["seconds"], RUNS[run][2]
        ratio = ["", ""]
        if stock in seconds:
            ratio = [f"{seconds[run] / seconds[stock]:.2f} of {stock}", target(job, ranks, run)]
        figures = [f"{seconds[run]:.2f}", *ratio, report["benchmarks"], f"{report['speed']:.1f}"]
        print_row(job, ranks, run, *figures)
        about = {"job": job, "ranks": ranks, "run": run, "stats": world.stats()}
        print(json.dumps(about | report), file=details, flush=True)


def fill_bytecode_cache():
    packages = ["torch", "triton", "sympy", "networkx"]
    folders = [importlib.util.find_spec(name).submodule_search_locations[0] for name in packages]
    subprocess.run([sys.executable, "-m", "compileall", "-qq", "-j0", *folders])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", choices=JOBS, nargs="+", default=JOBS)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 8])
    parser.add_argument("--runs", choices=RUNS, nargs="+", default=list(RUNS))
    parser.add_argument("--details", default=os.devnull, help="a file for the phases, as JSON")
    options = parser.parse_args()
    fill_bytecode_cache()
    print_row("Job", "Ranks", "Run", "Seconds", "Ratio", "Target", "Benchmarks", "Tuned code, µs")
    print_row(*["---"] * 8)
    with open(options.details, "a") as details:
        for job in options.jobs:
            for ranks in options.ranks:
                with World() as world:
                    world.start()
                    series(world, job, ranks, options.runs, details)


main()
