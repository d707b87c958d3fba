"""Seconds to the first result of a job that autotunes, beside stock Triton and PyTorch.

It needs a GPU, which all ranks share. Every run has the same paths. Each rank has a cache key tag
of its own, since on separate GPUs no two ranks would share a graph. All processes import and start
CUDA first, from one filled bytecode cache, and then take their turns. At the end, the first
rank of each run times its tuned code, again in turns.
"""

import argparse
import functools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))

from harness import KERNCACHE, World, machine_environment
from measure import fill_bytecode_cache, medians, table

JOB = Path(__file__).with_name("tuning_job.py")
JOBS = ["triton", "max-autotune"]
SPEED_ROUNDS = 9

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
    env = machine_environment()
    env["TORCH_COMPILE_CACHE_KEY_TAG"] = f"rank{rank}"
    env["OMP_NUM_THREADS"] = 1 if ranks > 1 else None  # as torchrun does
    command = [*([KERNCACHE, "run", "--"] if RUNS[run][0] else []), sys.executable, JOB, job]
    return world.spawn(*command, env=env, stdin=subprocess.PIPE, stderr=None)


def measure(world, run, processes):
    """The slowest rank's report, with the benchmarks of all. Only the first rank stays."""
    if RUNS[run][1]:
        for path in [*world.tmp.glob("torchinductor_*/*"), world.home / ".triton"]:
            shutil.rmtree(path, ignore_errors=True)
    for process in processes:
        print(file=process.stdin, flush=True)
    reports = [json.loads(process.stdout.readline()) for process in processes]
    end(processes[1:])
    benchmarks = sum(each["benchmarks"] for each in reports)
    return max(reports, key=lambda each: each["seconds"]) | {"benchmarks": benchmarks}


def end(processes):
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0] * len(processes)


def microseconds(process, _round):
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline())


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
        about = {"job": job, "ranks": ranks, "run": run, "stats": world.stats()}
        print(json.dumps(about | report), file=details, flush=True)
        yield job, ranks, run, f"{seconds[run]:.2f} s", *ratio, report["benchmarks"]

    timers = {run: functools.partial(microseconds, started[run][0]) for run in runs}
    speeds = medians(timers, SPEED_ROUNDS)
    end([started[run][0] for run in runs])
    for run, speed in speeds.items():
        ratio = ["", ""]
        if RUNS[run][0] and "stock-cold" in speeds:
            ratio = [f"{speed / speeds['stock-cold']:.3f} of stock-cold", 1.03]
        yield job, ranks, f"{run}: tuned code", f"{speed:.1f} µs", *ratio, ""


def rows(options, details):
    for job in options.jobs:
        for ranks in options.ranks:
            with World() as world:
                world.start("--log-level", "error")
                yield from series(world, job, ranks, options.runs, details)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", choices=JOBS, nargs="+", default=JOBS)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 8])
    parser.add_argument("--runs", choices=RUNS, nargs="+", default=list(RUNS))
    parser.add_argument("--details", default=os.devnull, help="a file for the phases, as JSON")
    options = parser.parse_args()
    fill_bytecode_cache()
    header = "Job", "Ranks", "Run", "Time", "Ratio", "Target", "Benchmarks"
    with open(options.details, "a") as details:
        table(header, rows(options, details))


main()
