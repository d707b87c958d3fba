"""Many clients, random kills and constant eviction. Every result's value is checked."""

import json
import random
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import KERNCACHE, returning, value_of, wait_for

SOURCES = 24
SHORTEST_GRACE = 2  # seconds for which a path stays after its use, however full the store is


def soak(world, clients, seconds, seed):
    rng = random.Random(seed)
    flags = ["--max-entries", SOURCES // 2, "--grace-period", "1s", "--jobs", 4]
    world.start(*flags)
    # Pairs of sources share a key and differ in a header, so that waiters must reject results.
    for number in range(SOURCES):
        world.write(f"tree{number}/v.h", f"#define V {number}\n")
        world.write(f"tree{number}/a.c", returning("V", f'#include "v.h" // {number // 2}'))
    running, tally = {}, Counter()
    promised = []  # pairs of a path, and the time until which it must stay
    daemon_started = time.monotonic()
    end = time.monotonic() + seconds
    next_crash = time.monotonic() + seconds / 4
    while running or time.monotonic() < end:
        assert time.monotonic() < end + 120, "clients are stuck"
        if len(running) < clients and time.monotonic() < end:
            number = rng.randrange(SOURCES)
            prefix = ["unshare", "--mount", "--map-current-user"] * (rng.random() < 0.2)
            argv = [*prefix, KERNCACHE, "build", "--json", "a.c"]
            started = time.monotonic()
            running[world.spawn(*argv, cwd=world.dir / f"tree{number}")] = number, started
            tally["most at once"] = max(tally["most at once"], len(running))
            if rng.random() < 0.1:
                rng.choice(list(running)).kill()
            if len(running) < clients and not tally["results"]:
                continue
        if next_crash < time.monotonic() < end:
            world.crash()
            world.start(*flags)
            daemon_started = time.monotonic()
            promised.clear()  # a killed daemon loses the uses that it had not saved
            tally["daemons killed"] += 1
            next_crash = time.monotonic() + rng.uniform(0.5, 1.5) * min(seconds / 4, 10)
        for client in [c for c in running if c.poll() is not None]:
            stdout, stderr = client.communicate()
            number, started = running.pop(client)
            if client.returncode == -9:
                tally["clients killed"] += 1
            elif client.returncode:
                assert "no daemon" in stderr, stderr
                tally["came while no daemon ran"] += 1
            else:
                path = Path(json.loads(stdout)["path"])
                if started > daemon_started:
                    promised.append((path, started + SHORTEST_GRACE))
                try:
                    value = value_of(path)
                except FileNotFoundError:
                    tally["evicted before the test loaded them"] += 1
                    continue
                assert value == number
                tally["results"] += 1
        for path, until in promised:
            assert path.exists() or time.monotonic() > until, f"{path} went in its grace period"
        promised = [(path, until) for path, until in promised if until > time.monotonic()]
        time.sleep(0.002)
    print(dict(tally))
    assert tally["evicted before the test loaded them"] <= tally["results"] // 10
    assert tally["results"] > SOURCES and tally["daemons killed"] and tally["clients killed"]
    world.cli("gc")
    world.cli("verify")
    world.wait_stats(running=0, queued=0, waiting=0, clients=1)
    wait_for(
        lambda: len(world.stored()) == world.stats()["entries"] <= SOURCES // 2, "a tidy store"
    )
    wait_for(lambda: not list(world.tmp.glob("kerncache-build-*")), "the runners to clear up")


def test_briefly(world):
    soak(world, clients=30, seconds=6, seed=1)


@pytest.mark.slow
def test_with_200_clients(world):
    soak(world, clients=200, seconds=120, seed=2)
