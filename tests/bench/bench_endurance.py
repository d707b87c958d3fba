"""The daemon's memory and descriptors over a million requests, on 200 connections in all."""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib"))

from harness import World, finish, returning
from measure import BENCH_CLIENT, memory_of, table

ROUNDS, CLIENTS, HITS = 10, 20, 5000


def serve(world):
    clients = [world.spawn(BENCH_CLIENT, "latency", HITS, "a.c") for _ in range(CLIENTS)]
    for client in clients:
        finish(client, timeout=3600)
    world.wait_stats(clients=1)
    pid = world.daemon.pid
    descriptors = len(os.listdir(f"/proc/{pid}/fd"))
    return f"{world.stats()['hits']:,}", f"{memory_of(pid):.1f} MB", descriptors


def main():
    with World() as world:
        world.start()
        world.write("a.c", returning(1))
        world.build("a.c")
        table(["Requests", "Memory", "Descriptors"], [serve(world) for _ in range(ROUNDS)])


if __name__ == "__main__":
    main()
