"""CuPy under `kerncache run`, beside CuPy alone.

With --gpu the job is a short image-processing script. Otherwise CuPy only compiles, for an H100.
"""

import argparse
import itertools
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))

from harness import KERNCACHE, World, finish, machine_environment
from measure import medians, table

JOB = Path(__file__).with_name("nvrtc_job.py")
RUN = (KERNCACHE, "run", "--")
homes = itertools.count()


def start(world, job, prefix=(), home=None, **env):
    home = world.root / (home or f"home{next(homes)}")
    home.mkdir(exist_ok=True)
    env = machine_environment() | {"HOME": home} | env
    return world.spawn(*prefix, sys.executable, JOB, *job, env=env)


def seconds(*arguments, **options):
    return float(finish(start(*arguments, **options), timeout=900).stdout)


def compare(world, title, job, rounds):
    times = medians(
        {
            "stock cold": lambda turn: seconds(world, job, home=f"{title} {turn}"),
            "cold": lambda _: seconds(world, job, RUN, KERNCACHE_RECACHE=1),
            "waiting": lambda _: seconds(world, job, RUN, KERNCACHE_RECACHE=1, WORLD_SIZE=8),
            "stock warm": lambda turn: seconds(world, job, home=f"{title} {turn}"),
            "fresh": lambda _: seconds(world, job, RUN),
        },
        rounds,
    )
    stock_cold, cold, rank, stock_warm, fresh = (f"{each:.2f} s" for each in times.values())
    ratio, more = times["cold"] / times["stock cold"], times["fresh"] - times["stock warm"]
    waiting = times["waiting"] / times["stock cold"]
    return [
        (f"{title}, cold", "1.10", stock_cold, cold, f"{ratio:.2f}"),
        (f"{title}, cold, waiting for each build", "", stock_cold, rank, f"{waiting:.2f}"),
        (f"{title}, fresh container; stock is warm", "+0.5 s", stock_warm, fresh, f"{more:+.2f} s"),
    ]


def rows(jobs, rounds):
    kernels = None  # of the first job, as a lone process stores them
    with World() as world:
        world.start("--log-level", "error")
        for title, job in jobs.items():
            yield from compare(world, title, job, rounds)
            kernels = kernels or world.stats()["entries"]
    with World() as world:
        world.start("--log-level", "error")
        for process in [start(world, next(iter(jobs.values())), RUN) for _ in range(8)]:
            finish(process, timeout=900)
        builds = world.stats()["builds"]
    yield (
        f"Compiles by 8 cold processes of {kernels} kernels",
        "1.00",
        "",
        builds,
        f"{builds / kernels:.2f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    jobs = {"20 small kernels": ["small", 20], "2 kernels with CUB": ["large", 2]}
    if options.gpu:
        jobs = {"Image processing": ["gpu"]}
    header = "Measure", "Target", "Stock", "Under `run`", "Ratio or difference"
    table(header, rows(jobs, options.rounds))


main()
