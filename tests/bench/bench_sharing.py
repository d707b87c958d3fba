"""What sharing costs: another user's hit, the sandbox, and the ptrace tracer. It needs root.

Each figure is the median wall time of `kerncache build -`, with the contenders taking turns.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))

from harness import World, returning
from measure import medians, table
from node import WHY_NOT, Node, install

HEADERS = "#include <dlfcn.h>\n#include <stdio.h>\n#include <stdlib.h>"
HITS, BUILDS = 400, 40


def timer(user, outcome, source, *flags):
    def run(round):
        with user.write("source", source(round)).open() as text:
            start = time.perf_counter()
            process = user.spawn(user.kerncache, "build", "--json", "-", *flags, stdin=text)
            printed, errors = process.communicate()
            elapsed = time.perf_counter() - start
        assert process.returncode == 0, errors
        assert json.loads(printed)["outcome"] == outcome, printed
        return elapsed * 1000

    return run


def hits(node):
    same = returning(0, HEADERS)
    private = ("--", f"-I{node.bob.home}")
    node.service.send(same)
    node.alice.send(same + " ")
    node.bob.send(same, *private)
    node.service.send(same, "--", f"-I{node.service.home}")
    contenders = {
        "own": timer(node.service, "hit", lambda _: same),
        "node": timer(node.bob, "hit", lambda _: same + " "),
        "own private": timer(node.service, "hit", lambda _: same, "--", f"-I{node.service.home}"),
        "private": timer(node.bob, "hit", lambda _: same, *private),
    }
    return medians(contenders, HITS)


def builds(node, traced):
    def cold(user, name):
        return timer(user, "built", lambda round: returning(round, f"{HEADERS}\n// {name}"))

    contenders = {
        "plain": cold(node.service, "plain"),
        "sandbox": cold(node.alice, "sandbox"),
        "ptrace": cold(traced.service, "ptrace"),
    }
    times = medians(contenders, BUILDS)
    assert node.scopes().count("node") > BUILDS, node.log()
    return times


def main():
    if WHY_NOT:
        sys.exit(WHY_NOT)
    with World() as first, World() as second, tempfile.TemporaryDirectory() as folder:
        prefix = install(Path(folder))
        node = Node(first, prefix).start(log_level="error")
        traced = Node(second, prefix).start(log_level="error", env={"KERNCACHE_TRACER": "ptrace"})
        hit, build = hits(node), builds(node, traced)

    def row(measure, target, figure, base):
        return measure, target, f"{figure:.2f} ms against {base:.2f} ms", f"{figure / base:.2f}"

    added = build["sandbox"] - build["plain"]
    rows = [
        row("Another user's hit, on the node's entry", "1.1 times", hit["node"], hit["own"]),
        row(
            "Another user's hit, on a private entry",
            "1.1 times",
            hit["private"],
            hit["own private"],
        ),
        ("Added by the sandbox to a cold build", "15 ms", f"{added:.1f} ms", f"{added / 15:.2f}"),
        row("A cold build in the sandbox, and outside", "", build["sandbox"], build["plain"]),
        row("A cold build under ptrace, and seccomp", "", build["ptrace"], build["plain"]),
    ]
    table(["Measure", "Target", "Figure", "Ratio"], rows)


if __name__ == "__main__":
    main()
