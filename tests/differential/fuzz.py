#!/usr/bin/env python3
"""Compares the launcher with the plain compiler over a range of seeds, with the programs of
$KERNCACHE_BUILD. Ends with status 1 if anything differs."""

import argparse
import contextlib
import io
import itertools
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))

from harness import World
from scenarios import Scenario
from shrink import reproduction
from twins import Twins

OUTCOMES = ["hit in place", "relocated hit", "built", "uncached", "failed"]


def differences(twins, seeds, shrink_plays):
    """Yields a report for each seed whose scenario shows a difference, and None for the others."""
    for seed in seeds:
        scenario = Scenario(seed)
        difference = twins.play(scenario.steps)
        twins.counts["scenarios"] += 1
        if difference:
            twins.counts["differences"] += 1
            report = reproduction(twins.world, scenario.steps, difference, shrink_plays)
            yield f"seed {seed} ({', '.join(scenario.p.ingredients)}): {report}"
        else:
            yield None


def summary(counts):
    outcomes = ", ".join(f"{counts[name]} {name}" for name in OUTCOMES)
    return (
        f"{counts['scenarios']} scenarios, {counts['plain runs']} plain runs "
        f"({counts['plain runs that vary']} left out, since a second plain run differed)\n"
        f"{counts['comparisons']} comparisons ({outcomes}): {counts['differences']} differences"
    )


def work(options, index):
    """One process's share, with a daemon of its own."""
    seeds = options.seeds or itertools.count(options.first)
    share = -(-options.comparisons // options.processes)
    # A World prints its daemon's log when it ends.
    with contextlib.redirect_stdout(io.StringIO()), World() as world:
        world.start()
        twins = Twins(world)
        mine = itertools.islice(seeds, index, None, options.processes)
        for report in differences(twins, mine, options.shrink):
            if report:
                os.write(sys.__stdout__.fileno(), os.fsencode(f"{report}\n\n"))
            if not options.seeds and twins.counts["comparisons"] >= share:
                break
    return twins.counts, twins.reasons


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, help="run just these seeds")
    parser.add_argument("--first", type=int, default=0, help="the first seed (0)")
    parser.add_argument("--comparisons", type=int, default=1000, help="how many to make (1000)")
    parser.add_argument("--processes", type=int, default=1, help="each has its own daemon (1)")
    parser.add_argument("--shrink", type=int, default=80, help="tries to shorten a report (80)")
    parser.add_argument("--reasons", action="store_true", help="list why runs were not cached")
    options = parser.parse_args()
    start = time.monotonic()
    counts, reasons = Counter(), Counter()
    with ProcessPoolExecutor(options.processes) as pool:
        for share in pool.map(work, itertools.repeat(options), range(options.processes)):
            counts.update(share[0])
            reasons.update(share[1])
    if options.reasons:
        for reason, count in reasons.most_common():
            print(f"{count:6} {reason}")
    print(summary(counts))
    print(f"{time.monotonic() - start:.0f} s, and {sum(os.times()[:4]):.0f} s of CPU")
    return 1 if counts["differences"] else 0


if __name__ == "__main__":
    sys.exit(main())
