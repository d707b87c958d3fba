"""The commands on a store of 10,000 entries, and what they cost other callers' look-ups."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib"))

from harness import KERNCACHE, World, finish, returning
from measure import BENCH_CLIENT, memory_of, table

ENTRIES = 10_000


def index_latency(world):
    """`stats` waits its turn on the index, like the look-up of an entry that is not in memory."""
    start = time.perf_counter()
    world.cli("stats")
    return time.perf_counter() - start


def median(times):
    return sorted(times)[len(times) // 2]


def timed(world, idle, *command):
    with (world.root / "printed").open("w") as printed:
        start = time.perf_counter()
        process = world.spawn(KERNCACHE, *command, stdout=printed)
        waits = [index_latency(world)]
        while process.poll() is None:
            waits.append(index_latency(world))
        took = time.perf_counter() - start
    finish(process)
    return f"`{' '.join(command)}`", f"{took:.2f} s", "within 2", f"{median(waits) / idle:.2f}"


def main():
    with World() as world:
        world.start()
        world.write("a.c", returning(1))
        world.build("a.c")
        world.run(BENCH_CLIENT, "fill", ENTRIES - 1, "a.c", timeout=3600)
        assert world.stats()["entries"] == ENTRIES
        idle = median([index_latency(world) for _ in range(50)])
        commands = [("ls",), ("ls", "--json"), ("verify",), ("rm", "--all")]
        rows = [timed(world, idle, *command) for command in commands]
        table(("On 10,000 entries", "Time", "Target", "`stats` meanwhile, against idle"), rows)
        print(f"The daemon's peak: {memory_of(world.daemon.pid, 'VmHWM'):.0f} MB")


if __name__ == "__main__":
    main()
