"""Seconds to the first result of JAX and of FlashAttention-4, beside stock, without the imports.

Without --gpu, JAX runs on the CPU, and FlashAttention-4 is compiled for an H100 and not launched.
Stock JAX is warm with a folder of its own, in which it keeps even the smallest compiles.
"""

import argparse
import json
import shutil
import statistics
import sys
from pathlib import Path
from subprocess import DEVNULL, PIPE

sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))

from harness import KERNCACHE, World, machine_environment
from measure import table

JOB = Path(__file__).with_name("jits_job.py")


def run(world, python, job, variables, cached, processes=1):
    """The slowest process's wall time, and the CPU time of all. Each run has an empty home."""
    shutil.rmtree(world.home)
    shutil.rmtree(world.tmp)
    world.home.mkdir()
    world.tmp.mkdir()
    env = machine_environment() | {"KERNCACHE_STRICT": 1} | variables
    command = [*([KERNCACHE, "run", "--"] if cached else []), python, JOB, job]
    started = [world.spawn(*command, env=env, stdin=PIPE, stderr=DEVNULL) for _ in range(processes)]
    for process in started:
        assert process.stdout.readline() == "ready\n", f"try {python} {JOB} {job}"
    for process in started:
        print(file=process.stdin, flush=True)
    times = [json.loads(process.communicate()[0]) for process in started]
    return max(wall for wall, _ in times), sum(cpu for _, cpu in times)


def medians(rounds, one_round):
    """one_round() gives times by name, and starts with an empty store."""
    found = []
    for _ in range(rounds):
        with World() as world:
            world.start("--log-level", "error")
            found.append(one_round(world))
    return {
        name: [statistics.median(each[name][at] for each in found) for at in (0, 1)]
        for name in found[0]
    }


def ratio_row(measure, ours, stock, target):
    ratios = f"{ours[0] / stock[0]:.2f} (CPU time: {ours[1] / stock[1]:.2f})"
    return [measure, f"{ours[0]:.2f} s", f"{stock[0]:.2f} s", ratios, f"at most {target:.2f}"]


def jax_rows(options):
    platform = {"JAX_PLATFORMS": "cuda" if options.gpu else "cpu"}

    def one_round(world):
        def step(cached, **variables):
            return run(world, options.jax_python, "training_step", platform | variables, cached)

        folder = {
            "JAX_COMPILATION_CACHE_DIR": world.dir / "jax",
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": 0,
        }
        step(False, **folder)
        return {
            "stock": step(False),
            "cold": step(True),
            "stock warm": step(False, **folder),
            "fresh": step(True),
        }

    times = medians(options.rounds, one_round)
    fresh, warm = times["fresh"][0], times["stock warm"][0]
    seconds = [f"{fresh:.2f} s", f"{warm:.2f} s", f"{fresh - warm:+.2f} s"]
    return [
        ["JAX, fresh container, beside stock warm", *seconds, "within 0.5 s"],
        ratio_row("JAX, cold", times["cold"], times["stock"], 1.10),
    ]


def attention_rows(options):
    job = "attention_on_a_gpu" if options.gpu else "attention_compiles"
    variables = {} if options.gpu else {"CUTE_DSL_ARCH": "sm_90a"}

    def one_round(world):
        runs = {"stock": False, "cold": True, "second": True}
        return {name: run(world, sys.executable, job, variables, runs[name]) for name in runs}

    times = medians(options.rounds, one_round)
    with World() as world:
        world.start("--log-level", "error")
        run(world, sys.executable, job, variables, cached=True, processes=8)
        compiles, results = world.stats()["builds"], len(world.stored())
    counts = [f"{compiles} compiles", "", f"{compiles / results:.2f} for each kernel or launcher"]
    return [
        ratio_row("FlashAttention-4, second process", times["second"], times["stock"], 0.45),
        ratio_row("FlashAttention-4, cold", times["cold"], times["stock"], 1.10),
        ["FlashAttention-4, 8 cold processes", *counts, "1"],
    ]


def main():
    jobs = {"jax": jax_rows, "attention": attention_rows}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=list(jobs))
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--jax-python", default=sys.executable, help="a Python that has JAX")
    options = parser.parse_args()
    rows = (row for job in options.jobs for row in jobs[job](options))
    table(["Measure", "kerncache", "Stock", "Result", "Target"], rows)


main()
