"""What a job's journal adds to a hit.

One process takes turns with and without the journal, so that noise falls on both alike.
"""

import os
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib"))

from harness import BUILD, KERNCACHE, ROOT, World, returning
from measure import BENCH_CLIENT, medians, seconds, table

VARIABLE = "KERNCACHE_JOURNAL"


def row(name, without, recorded):
    times = (f"{each * 1e6:,.0f} µs" for each in (without, recorded))
    return name, *times, f"{recorded / without:.3f}"


def whole_process(world, journal, name, *arguments):
    command = [[KERNCACHE, *arguments]]
    environments = {False: world.env, True: world.env | {VARIABLE: journal}}
    ways = {key: lambda _, env=env: seconds(command, env) for key, env in environments.items()}
    seconds(command, world.env)
    return row(name, *medians(ways, 1000).values())


def library(world, journal):
    world.build("tiny.c")
    done = world.run(BENCH_CLIENT, "journal", 5000, "tiny.c", env={VARIABLE: journal})
    return row("C library, a one-line module", *(float(each) / 1e6 for each in done.stdout.split()))


def python_group(world, journal):
    sys.path.insert(0, str(ROOT / "client/python"))
    os.environ.update(KERNCACHE_BUILD=str(BUILD), KERNCACHE_SOCKET=str(world.socket))
    import kerncache

    files = {f"kernel.{number}": bytes(20_000) for number in range(7)}

    def hit(path):
        os.environ[VARIABLE] = path
        start = time.perf_counter()
        kerncache.get_or_produce("bench", "key", lambda: files)
        return time.perf_counter() - start

    ways = {path: lambda _, path=path: hit(path) for path in ("", journal)}
    return row("Python, seven files as of a Triton kernel", *medians(ways, 5000).values())


def main():
    with World() as world:
        os.chdir(world.dir)
        world.start("--log-level", "error")
        world.write("tiny.c", returning(1))
        journal = world.cli("run", "--", "printenv", VARIABLE).stdout.strip()
        rows = [
            whole_process(world, journal, "`kerncache gcc -c`", "gcc", "-c", "tiny.c"),
            whole_process(world, journal, "`kerncache build`", "build", "tiny.c"),
            library(world, journal),
            python_group(world, journal),
        ]
        assert world.report()["hits"] == 12_000
        table(["Hit (target: 1.03)", "No journal", "Journal", "Ratio"], rows)


main()
