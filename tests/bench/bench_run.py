"""What `kerncache run` adds to a job that has nothing to compile.

The jobs with PyTorch are left out if this interpreter lacks it.
"""

import os
import statistics
import sys
import time
from importlib.util import find_spec
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))

from harness import KERNCACHE, World

PROGRAMS = Path(__file__).parents[1] / "launcher/programs.py"
STARTS = 200


def seconds(world, argv):
    start = time.perf_counter()
    world.run(*argv, timeout=900)
    return time.perf_counter() - start


def medians(world, job, rounds):
    """Plain and under `run`, in turns, after one run of each has warmed the job's folders."""
    ways = (job, [KERNCACHE, "run", "--", *job])
    pairs = [[seconds(world, argv) for argv in ways] for _ in range(rounds + 1)]
    return map(statistics.median, zip(*pairs[1:], strict=True))


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def process_start(world, title, command):
    loop = f"for i in $(seq {STARTS}); do {command}; done"
    plain, ours = (1000 * each / STARTS for each in medians(world, ["bash", "-c", loop], 15))
    row(
        f"Start of {title}",
        "+0.3 ms",
        f"{plain:.2f} ms",
        f"{ours:.2f} ms",
        f"{ours - plain:+.2f} ms",
    )


def whole_job(world, title, job, rounds):
    plain, ours = medians(world, job, rounds)
    row(title, "1.02", f"{plain:.3f} s", f"{ours:.3f} s", f"{ours / plain:.3f}")


def main():
    row("Measure", "Target", "Plain", "Under `run`", "Difference or ratio")
    row(*["---"] * 5)
    with World() as world:
        world.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), world.env["PATH"]])
        world.start()
        process_start(world, "a small program", "/bin/true")
        process_start(world, "a shell", "/bin/sh -c :")
        whole_job(world, "`python -c pass`", [sys.executable, "-c", "pass"], 100)
        if find_spec("torch"):
            whole_job(world, "`import torch`", [sys.executable, "-c", "import torch"], 11)
            inductor = [sys.executable, PROGRAMS, "inductor", world.dir]
            whole_job(world, "`torch.compile` on the CPU, warm folder", inductor, 5)
        world.stop()
        world.daemon = None  # keeps its log out of the table


main()
