"""Seconds from the end of the imports to the first step of a compiled model, beside stock PyTorch.

It needs a GPU, transformers, and redis-server on PATH. Every run has the same paths. Each rank has
a cache key tag of its own, since on separate GPUs no two ranks would share a graph. All processes
import first, from one filled bytecode cache, and then take their turns.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))
sys.path.insert(0, str(Path(__file__).parents[1] / "cluster"))

from harness import KERNCACHE, World, machine_environment, wait_for
from measure import fill_bytecode_cache, table
from servers import Redis

JOB = Path(__file__).with_name("first_step_job.py")

# In the order in which they run: the node whose daemon is used, whether the frameworks' folders are
# emptied first, and the run to compare with.
RUNS = {
    "stock-cold": (None, True, None),
    "stock-warm": (None, False, None),
    "cold": ("first", True, "stock-cold"),
    "warm": ("first", False, "stock-warm"),
    "fresh-container": ("first", True, "stock-warm"),
    "new-node": ("second", True, "stock-warm"),
}


class Series:
    """The runs of one model with one number of ranks."""

    def __init__(self, stack, options, ranks):
        self.options, self.ranks = options, ranks
        self.container = stack.enter_context(World())
        self.nodes = {name: stack.enter_context(World()) for name in ("first", "second")}
        self.container.cli("keygen")
        remote = ["--remote", stack.enter_context(Redis()).url, "--remote-scopes", "own=bench"]
        for node in self.nodes.values():
            node.start(*remote, "--signing-key", self.container.dir / "kerncache.key")
        self.processes = {}

    def environment(self, node, rank):
        return machine_environment() | {
            "TORCH_COMPILE_CACHE_KEY_TAG": f"rank{rank}",
            "OMP_NUM_THREADS": 1 if self.ranks > 1 else None,  # as torchrun does
            "KERNCACHE_SOCKET": node and self.nodes[node].socket,
        }

    def spawn(self, node, rank):
        command = [sys.executable, JOB, self.options.model, self.options.device]
        return self.container.spawn(
            *([KERNCACHE, "run", "--", *command] if node else command),
            env=self.environment(node, rank),
            stdin=subprocess.PIPE,
            stderr=None,
        )

    def start(self):
        for run in self.options.runs:
            self.processes[run] = [self.spawn(RUNS[run][0], rank) for rank in range(self.ranks)]
        for ranks in self.processes.values():
            for process in ranks:
                assert process.stdout.readline() == "imported\n"

    def empty_folders(self):
        for path in [
            *self.container.tmp.glob("torchinductor_*/*"),
            self.container.home / ".triton",
        ]:
            shutil.rmtree(path, ignore_errors=True)

    def has_uploaded(self):
        stats = self.nodes["first"].stats()
        return stats["remote_uploads"] + stats["remote_dropped"] >= stats["builds"]

    def measure(self, run):
        """The report of the slowest rank."""
        node, emptied, _ = RUNS[run]
        if emptied:
            self.empty_folders()
        if node == "second":
            with contextlib.suppress(AssertionError):  # private entries are not uploaded
                wait_for(self.has_uploaded, timeout=1)
        for process in self.processes[run]:
            print(file=process.stdin, flush=True)
        reports = [json.loads(each.communicate()[0]) for each in self.processes[run]]
        report = max(reports, key=lambda each: each["seconds"])
        report["compiled"] = sum(each["compiled"] for each in reports)
        return report | {"stats": node and self.nodes[node].stats()}


def eager_report(options):
    """It also reads the libraries, for all contenders."""
    env = os.environ | {"TORCHDYNAMO_DISABLE": "1", "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, JOB, options.model, options.device]
    eager = subprocess.run(command, env=env, input="\n", text=True, stdout=subprocess.PIPE)
    return json.loads(eager.stdout.splitlines()[-1])


def result_of(report):
    return f"{report['loss']:.4f}, {report['gradient']:.2f}"


def series_rows(series, details):
    seconds = {}
    series.start()
    for run in series.options.runs:
        report = series.measure(run)
        seconds[run] = report["seconds"]
        stock = RUNS[run][2]
        ratio = f"{seconds[run] / seconds[stock]:.2f} of {stock}" if stock in seconds else ""
        print(json.dumps({"ranks": series.ranks, "run": run} | report), file=details, flush=True)
        yield series.ranks, run, f"{seconds[run]:.1f}", ratio, report["compiled"], result_of(report)


def rows(options, details):
    yield 1, "eager", "", "", "", result_of(eager_report(options))
    for ranks in options.ranks:
        with contextlib.ExitStack() as stack:
            yield from series_rows(Series(stack, options, ranks), details)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=["llama", "gpt2", "bert"], default="llama")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 8])
    parser.add_argument("--runs", choices=RUNS, nargs="+", default=list(RUNS))
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--details", default=os.devnull, help="a file for the phases, as JSON")
    options = parser.parse_args()
    fill_bytecode_cache()
    header = "Ranks", "Run", "Seconds", "Ratio", "Graphs compiled", "Loss, gradient"
    with open(options.details, "a") as details:
        table(header, rows(options, details))


main()
