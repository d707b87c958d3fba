"""The daemon with 100,000 entries, 1,000 clients, and eviction."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib"))

from harness import World, finish, returning, wait_for
from measure import BENCH_CLIENT, medians, memory_of, table

ENTRIES, EVICTED, CLIENTS = 100_000, 10_000, 1000


def client(world, mode, count):
    done = world.run(BENCH_CLIENT, mode, count, "a.c", timeout=3600)
    return [float(word) for word in done.stdout.split()]


def filled(world, entries):
    world.start("--config", world.write("settings", ""))
    world.write("a.c", returning(1, "#include <stdio.h>"))
    world.build("a.c")
    client(world, "fill", entries - 1)
    assert world.stats()["entries"] == entries
    os.sync()


def hit_by_size(small, large):
    took = medians({w: lambda _, w=w: client(w, "latency", 1000)[0] for w in (small, large)}, 9)
    figures = f"{took[large]:.0f} µs against {took[small]:.0f} µs: {took[large] / took[small]:.2f}"
    return "Hit with 100,000 entries against 100", "within 1.2", figures


def memory(world):
    holder = world.spawn(BENCH_CLIENT, "hold", CLIENTS, "a.c", stdin=subprocess.PIPE)
    assert holder.stdout.readline() and world.stats()["clients"] > CLIENTS
    peak = memory_of(world.daemon.pid, "VmHWM")
    finish(holder)
    return "Peak memory, 100,000 entries and 1,000 clients", "under 64 MB", f"{peak:.0f} MB"


def start_up(world):
    world.stop()
    start = time.perf_counter()
    world.start("--config", world.dir / "settings")
    assert world.build("a.c").outcome == "hit"
    took = time.perf_counter() - start
    return "Start to first hit, 100,000 entries", "under 1 s", f"{took * 1e3:.0f} ms"


def eviction(world):
    idle = client(world, "latency", 20_000)[1]
    reader = world.spawn(BENCH_CLIENT, "latency", 0, "a.c", stdin=subprocess.PIPE)
    world.write("settings", f"max-entries = {ENTRIES - EVICTED}\ngrace-period = 1s\n")
    world.daemon.send_signal(signal.SIGHUP)
    store = world.cache / "store" / "own"
    gone = os.listdir(store)
    wait_for(lambda: time.sleep(0.5) or world.stats()["evicted"] >= EVICTED, "eviction", 600)
    during = float(finish(reader).stdout.split()[1])
    assert len(os.listdir(store)) < len(gone) - 0.9 * EVICTED
    figures = f"{during:.0f} µs against {idle:.0f} µs: {during / idle:.2f}"
    return "Hit at the 99th percentile while 10,000 entries are evicted", "within 2", figures


def main():
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    with World() as small, World() as large:
        filled(small, 100)
        filled(large, ENTRIES)
        rows = [hit_by_size(small, large), memory(large), start_up(large)]
        table(["Measure", "Target", "Figure"], [*rows, eviction(large)])


if __name__ == "__main__":
    main()
