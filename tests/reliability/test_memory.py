"""The memory budget, with a compiler that takes a known amount."""

import os
import sys
from pathlib import Path

import pytest
from harness import built, finish, returning

# Logs how many others have their memory while it has its own. A killed one holds no lock.
HUNGRY = """
import fcntl, glob, os, sys, time
memory = b"x" * (100 << 20)
own = open(f"{folder}/{os.getpid()}.live", "w")
fcntl.flock(own, fcntl.LOCK_EX)
time.sleep(0.4)
with open("/proc/locks") as locks:
    held = locks.read()
count = sum(f":{os.stat(path).st_ino} " in held for path in glob.glob(f"{folder}/*.live"))
print(count, file=open(f"{folder}/counts", "a"), flush=True)
del memory
own.close()
os.execvp("gcc", ["gcc", *sys.argv[1:]])
"""


def hungry_builds(world, count):
    text = f"#!{os.path.realpath(sys.executable)} -IS\nfolder = {str(world.tmp)!r}{HUNGRY}"
    world.write("hungry", text).chmod(0o755)
    world.write("a.c", returning("V"))
    counts = world.write(world.tmp / "counts", "")
    clients = [
        world.start_build("--compiler", "./hungry", "a.c", "--", f"-DV={v}") for v in range(count)
    ]
    assert [built(client).value for client in clients] == list(range(count))
    return max(map(int, counts.read_text().split()))


def test_20_builds_wait_their_turn_where_there_is_room_for_four(world):
    world.start("--jobs", 20, "--memory-budget", "520M")
    assert 2 <= hungry_builds(world, 20) <= 4
    assert world.stats()["failures"] == 0


def test_builds_that_outgrow_their_guess_are_put_back(world):
    world.start("--jobs", 8, "--memory-budget", "200M")
    world.write("hungry", '#!/bin/sh\nexec gcc "$@"\n').chmod(0o755)
    world.build("--compiler", "./hungry", world.write("a.c", returning(1)))
    assert hungry_builds(world, 3) == 1
    assert world.stats()["retried"] >= 1


def test_what_builds_needed_is_known_after_a_restart(world):
    world.start()
    world.script("big", 'head -c 100m /dev/zero | tail > /dev/null\nexec gcc "$@"')
    world.build("--compiler", "./big", world.write("a.c", returning(1)))
    world.restart("--jobs", 8, "--memory-budget", "300M")
    gate = world.gate("big")
    for value in range(4):
        world.start_build("--compiler", gate.path, "a.c", "--", f"-DV={value}")
    world.wait_stats(running=2, queued=2)


@pytest.mark.parametrize("victim", ["$$", "the compiler proper"])
def test_a_killed_build_is_retried_once_and_then_reported(kc, victim):
    runs = kc.write("runs", "")
    killer = kc.script("killer", "kill -KILL $$")
    ending = "kill -KILL $$" if victim == "$$" else f'exec gcc -wrapper "{killer}" "$@"'
    kc.script("cc", f"echo >> runs\n{ending}")
    kc.write("a.c", returning(1))
    done = kc.cli("build", "--compiler", "./cc", "a.c", status=1)
    assert "SIGKILL; the likely cause is a lack of memory" in done.stderr
    assert runs.read_text() == "\n\n"
    kc.script("cc", 'exec gcc "$@"')
    assert kc.build("--compiler", "./cc", "a.c").value == 1


def test_the_retry_runs_alone(world):
    world.start("--jobs", 4)
    world.write("a.c", returning(1))
    other, doomed = world.gate("other"), world.gate("doomed")
    clients = [world.start_build("--compiler", gate.path, "a.c") for gate in (other, doomed)]
    doomed.wait()
    other.wait()
    os.kill(doomed.pids()[0], 9)
    world.wait_stats(retried=1, running=1, queued=1)
    doomed.open()
    other.open()
    assert [finish(client).returncode for client in clients] == [0, 0]


def test_the_default_job_count_follows_the_cores_allowed(world):
    world.start(prefix=["taskset", "--cpu-list", min(os.sched_getaffinity(0))])
    stats = world.stats()
    total = int(Path("/proc/meminfo").read_text().split()[1]) << 10
    assert stats["workers"] == 1 and 0 < stats["memory_budget"] <= total // 2
