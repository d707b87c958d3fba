"""CuPy under `kerncache run`, beside CuPy alone.

With --gpu the job is a short image-processing script. Otherwise CuPy only compiles, for an H100.
"""

import itertools
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))

from harness import KERNCACHE, World, finish
from measure import medians, table

JOB = Path(__file__).with_name("nvrtc_job.py")
RUN = (KERNCACHE, "run", "--")
ROUNDS = 3
homes = itertools.count()


def start(world, job, prefix=(), home=None, **env):
    home = world.root / (home or f"home{next(homes)}")
    home.mkdir(exist_ok=True)
    return world.spawn(*prefix, sys.executable, JOB, *job, env={"HOME": home} | env)


def seconds(*arguments, **options):
    return float(finish(start(*arguments, **options), timeout=900).stdout)


def compare(world, title, job):
    seconds(world, job, home=title)
    times = medians(
        {
            "stock cold": lambda _: seconds(world, job),
            "cold": lambda _: seconds(world, job, RUN, KERNCACHE_RECACHE=1),
            "waiting": lambda _: seconds(world, job, RUN, KERNCACHE_RECACHE=1, WORLD_SIZE=8),
            "stock warm": lambda _: seconds(world, job, home=title),
            "fresh": lambda _: seconds(world, job, RUN),
        },
        ROUNDS,
    )
    stock_cold, cold, rank, stock_warm, fresh = (f"{each:.2f} s" for each in times.values())
    ratio, more = times["cold"] / times["stock cold"], times["fresh"] - times["stock warm"]
    waiting = times["waiting"] / times["stock cold"]
    return [
        (f"{title}, cold", "1.10", stock_cold, cold, f"{ratio:.2f}"),
        (f"{title}, cold, waiting for each build", "", stock_cold, rank, f"{waiting:.2f}"),
        (f"{title}, fresh container; stock is warm", "+0.5 s", stock_warm, fresh, f"{more:+.2f} s"),
    ]


def builds(job, processes):
    with World() as world:
        world.start()
        for process in [start(world, job, RUN) for _ in range(processes)]:
            finish(process, timeout=900)
        count = world.stats()["builds"]
        world.stop()
        world.daemon = None  # keeps its log out of the table
        return count


def main():
    jobs = {"20 small kernels": ["small", 20], "2 kernels with CUB": ["large", 2]}
    if "--gpu" in sys.argv:
        jobs = {"Image processing": ["gpu"]}
    with World() as world:
        world.start()
        rows = [row for title, job in jobs.items() for row in compare(world, title, job)]
        world.stop()
        world.daemon = None
    job = next(iter(jobs.values()))
    one, eight = builds(job, 1), builds(job, 8)
    rows.append(
        ("Compiles by 8 cold processes", "1.00", f"{one} for one", eight, f"{eight / one:.2f}")
    )
    table(("Measure", "Target", "Stock", "Under `run`", "Ratio or difference"), rows)


main()
