"""Triton under `kerncache run`, beside stock Triton with one cache folder for all ranks.

Run it with a Python that has Triton. With PyTorch and a GPU it launches the kernels and also runs
torch.compile. Without, it compiles for an H100 and launches nothing.
"""

import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import metadata, util
from pathlib import Path

ROOT = Path(__file__).absolute().parents[2]
PROGRAMS = ROOT / "tests/python/programs"
BUILD = Path(os.environ.get("KERNCACHE_BUILD", ROOT / "build")).absolute()
GPU = bool("--no-gpu" not in sys.argv and shutil.which("nvidia-smi") and util.find_spec("torch"))
DEVICE = [] if GPU else ["--no-gpu"]


class Node:
    """Empty caches, for stock Triton or for kerncache."""

    def __init__(self, folder, ours):
        self.folder = folder
        self.prefix = [BUILD / "bin/kerncache", "run", "--"] if ours else []
        self.env = os.environ | {
            "TRITON_CACHE_DIR": str(folder / "triton"),
            "TORCHINDUCTOR_CACHE_DIR": str(folder / "inductor"),
            "KERNCACHE_SOCKET": str(folder / "socket"),
            "KERNCACHE_STRICT": "1",
            "KERNCACHE_TUNING": "off",  # which bench_tuning.py measures
            "PYTHONWARNINGS": "ignore",
        }

    def run(self, program, *arguments, ranks=1):
        command = [*self.prefix, sys.executable, PROGRAMS / program, *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        running = [
            subprocess.Popen(command, cwd=self.folder, env=self.env, **pipes) for _ in range(ranks)
        ]
        if "--together" in arguments:
            for rank in running:
                rank.stdout.readline()
        for rank in running:
            rank.stdin.close()
        outputs = [rank.stdout.read() for rank in running]
        if any(rank.wait() for rank in running):
            sys.exit(f"{program} failed")
        return [json.loads(output.splitlines()[-1]) for output in outputs]

    def tune(self, configs, ranks=1):
        return self.run(
            "matmul_rank.py", f"--configs={configs}", "--together", *DEVICE, ranks=ranks
        )

    def kernels(self):
        return len(list(self.folder.glob("triton/*/__grp__*")))


@contextlib.contextmanager
def node(ours):
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as cleanup:
        folder = Path(name)
        if ours:
            where = ["--socket", folder / "socket", "--cache-dir", folder / "cache"]
            daemon = subprocess.Popen([BUILD / "bin/kerncached", *where], stderr=subprocess.DEVNULL)
            cleanup.callback(daemon.wait)
            cleanup.callback(daemon.terminate)
            while not (folder / "socket").exists() and daemon.poll() is None:
                time.sleep(0.01)
        yield Node(folder, ours)


def row(measure, target, stock, ours, ratio):
    print(f"| {measure} | {target} | {stock} | {ours} | {ratio:.2f} |", flush=True)


def seconds_row(measure, target, stock, ours):
    row(measure, target, f"{stock:.3f} s", f"{ours:.3f} s", ours / stock)


def autotune(options):
    ranks, figures = options.ranks, []
    for ours in (False, True):
        with node(ours) as fresh:
            fresh.run("first_kernel.py", *DEVICE)  # this installation has been used before
            reports = fresh.tune(options.configs, ranks)
        compiling = statistics.mean(report["compile_seconds"] for report in reports)
        wall = max(report["seconds"] for report in reports)
        own = statistics.mean(report["own_compile_seconds"] for report in reports)
        figures.append((sum(report["compiles"] for report in reports), compiling, own, wall))
    compiles, compiling, own, wall = zip(*figures, strict=True)
    name = f"Cold autotune, {ranks} ranks"
    row(f"{name}: compiles", options.configs, *compiles, compiles[1] / compiles[0])
    seconds_row(f"{name}: compiling or waiting, mean", f"ratio {1.3 / ranks:.2f}", *compiling)
    seconds_row(f"{name}: of that, in its own compilers' stages (a floor)", "none", *own)
    seconds_row(f"{name}: wall time with benchmarking", "none", *wall)


def layer(options):
    figures = []
    for ours in (False, True):
        with node(ours) as fresh:
            fresh.env["TORCHINDUCTOR_COMPILE_THREADS"] = "2"
            wall = max(rank["seconds"] for rank in fresh.run("layer_rank.py", ranks=options.ranks))
            compiles = len((fresh.folder / "ptxas.log").read_text().splitlines())
            figures.append((compiles, fresh.kernels(), wall))
    compiles, kernels, wall = zip(*figures, strict=True)
    name = f"torch.compile, {options.ranks} ranks"
    row(f"{name}: compiles", kernels[1], *compiles, compiles[1] / compiles[0])
    seconds_row(f"{name}: wall time of the first step", "none", *wall)


def cold(options):
    times = {False: [], True: []}
    for _ in range(options.repeats):
        for ours, taken in times.items():
            with node(ours) as fresh:
                taken.append(fresh.tune(6)[0]["seconds"])
    medians = map(statistics.median, times.values())
    seconds_row("One process, everything cold: autotune of 6", "ratio 1.03", *medians)


def warm(options):
    with node(False) as stock, node(True) as ours:
        runs = [
            [side.run("first_kernel.py", *DEVICE)[0] for side in (stock, ours)]
            for _ in range(1 + options.repeats)
        ][1:]
    assert all(report["hit"] for pair in runs for report in pair)
    for measure, target, field in (
        ("One process, warm: `import triton` to the first kernel", "ratio 0.50", "seconds"),
        ("The same: `import triton` alone", "none", "import_seconds"),
    ):
        medians = (statistics.median(pair[side][field] for pair in runs) for side in (0, 1))
        seconds_row(measure, target, *medians)


def main():
    measures = {measure.__name__: measure for measure in (autotune, warm, cold, layer)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=min(8, len(os.sched_getaffinity(0))))
    parser.add_argument("--configs", type=int, default=24)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-gpu", action="store_true", help="launch nothing, as without one")
    parser.add_argument("--only", choices=measures, action="append")
    options = parser.parse_args()
    print(f"Triton {metadata.version('triton')}, {'with' if GPU else 'without'} a GPU\n")
    print("| Measure | Target | Stock | kerncache | Ratio |\n|---|---|---|---|---|")
    for name in options.only or [name for name in measures if GPU or name != "layer"]:
        measures[name](options)


if __name__ == "__main__":
    main()
