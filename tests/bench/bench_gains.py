"""Whole jobs in a fresh container, with and without kerncache. It draws docs/gains.svg.

A fresh container has an empty home and temporary folder. Under kerncache, one earlier container has
filled the cache. No GPU is used: kernels are compiled for an H100, and not launched.
"""

import argparse
import os
import shutil
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib"))

import chart
from harness import KERNCACHE, ROOT, World
from measure import table

HERE = Path(__file__).resolve().parent
MATMUL = HERE.parent / "python/programs/matmul_rank.py"

# The virtual environment of scripts/common.sh that each job needs, and its arguments.
JOBS = {
    "PyTorch C++ extension": ("torch", HERE / "gains_job.py", "extension"),
    "torch.compile of a layer, on the CPU": ("torch", HERE / "gains_job.py", "model"),
    "FlashAttention-4's kernels": ("torch", HERE / "jits_job.py", "attention_compiles"),
    "Triton matmul, 24 configurations": ("test", MATMUL, "--no-gpu"),
    "CuPy, 10 kernels with CUB": ("nvrtc", HERE / "nvrtc_job.py", "cub", 10),
    "JAX training step, on the CPU": ("jits", HERE / "jits_job.py", "training_step"),
}


def in_fresh_container(world, command, variables):
    for folder in (world.home, world.tmp):
        shutil.rmtree(folder)
        folder.mkdir()
    start = time.perf_counter()
    world.run(*command, env=variables, input="\n", timeout=900)
    return time.perf_counter() - start


def measure(tools, venv, *arguments, rounds):
    """The medians of stock, of kerncache, and of the report's estimate of the difference."""
    programs = tools / venv / "bin"
    with World() as world:
        world.start("--log-level", "error")
        variables = {
            "PATH": f"{programs}:{world.env['PATH']}",
            "CUTE_DSL_ARCH": "sm_90a",
            "JAX_PLATFORMS": "cpu",
            "KERNCACHE_STRICT": 1,
            "TORCH_NO_COMPILER_WRAPPER": 1,  # ccache's folder would be empty too
        }
        stock = [programs / "python", *arguments]
        ours = [KERNCACHE, "run", "--", *stock]
        in_fresh_container(world, ours, variables)
        found = []
        for _ in range(rounds):
            times = [in_fresh_container(world, command, variables) for command in (stock, ours)]
            found.append([*times, world.report()["saved_ms"] / 1000])
        return [statistics.median(column) for column in zip(*found, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, default=ROOT / "docs/gains.svg")
    options = parser.parse_args()
    tools = Path(os.environ["KERNCACHE_TOOLS"])
    results = {name: measure(tools, *job, rounds=options.rounds) for name, job in JOBS.items()}
    rows = [
        [name, *(f"{each:.1f} s" for each in (stock, ours, stock - ours, estimate))]
        for name, (stock, ours, estimate) in results.items()
    ]
    table(["Job", "Stock", "kerncache", "Saved", "The report's estimate"], rows)
    title = f"A whole job in a fresh container, imports included, on {os.cpu_count()} cores"
    bars = [(name, stock, ours) for name, (stock, ours, _) in results.items()]
    options.chart.write_text(chart.draw(title, ("Without kerncache", "With kerncache"), bars))


main()
