"""Fails each Nth allocation or I/O call of a request. Whatever comes back is right or says why not,
and the next request works. Under ASan, the programs must also end without a leak."""

import itertools
import json
import mmap
import os
import struct
from collections import Counter

import pytest
from harness import BUILD, KERNCACHE, returning, value_of, wait_for

LAYOUT = "l24s24sl"


def step_through(world, program, lease, stride, io_weight=1):
    file = world.write(world.root / "faults", bytes(struct.calcsize(LAYOUT))).open("r+b")
    plan = mmap.mmap(file.fileno(), 0)
    file.close()
    faulty = {"LD_PRELOAD": BUILD / "tests" / "libfaults.so", "FAULT_FILE": world.root / "faults"}
    world.start("--max-entries", 2, "--grace-period", 0, env=faulty)
    prefix = ["unshare", "--mount", *["--map-current-user"] * bool(os.geteuid())] * lease
    world.write("a.c", returning("V", '#include "v.h"'))
    world.write("v.h", "#define V 0\n")
    world.build("a.c")
    failed, refusals = Counter(), 0
    for step in itertools.count(1, stride):
        world.write("v.h", f"#define V {step}\n")
        struct.pack_into(LAYOUT, plan, 0, 0, program.encode(), b"", io_weight)
        struct.pack_into("l", plan, 0, step)
        done = world.run(*prefix, KERNCACHE, "build", "--json", "a.c", status=None, env=faulty)
        struct.pack_into("l", plan, 0, 0)
        call = struct.unpack(LAYOUT, plan)[2].rstrip(b"\0").decode()
        where = f"step {step}, {call}: {done.stderr}"
        if done.returncode:
            assert call and done.returncode == 1 and "kerncache: " in done.stderr, where
            refusals += 1
        else:
            assert value_of(json.loads(done.stdout)["path"]) == step, where
        assert world.build("a.c").value == step, where
        # An entry that lost a row of its manifest would be served for another value.
        world.write("v.h", "#define V -1\n")
        stale = world.cli("build", "a.c", status=None, env={"KERNCACHE_REQUIRE_HIT": 1})
        assert "v.h changed" in stale.stderr, where
        if not call:
            break
        failed[call] += 1
    print(f"{program}: {failed.total()} faults, {refusals} refused: {dict(failed)}")
    assert len(failed) >= 3
    world.restart("--grace-period", 0)
    world.cli("verify")
    wait_for(
        lambda: len(world.stored()) == world.stats()["entries"], "the store to match the index"
    )
    assert not [*(world.cache / "tmp").iterdir(), *world.tmp.glob("kerncache-build-*")]


PROGRAMS = [
    ("kerncached", False),
    ("kerncache", False),
    ("kerncache", True),
    ("kerncache-runner", False),
]


@pytest.mark.parametrize(("program", "lease"), PROGRAMS)
def test_a_sample_of_the_calls(world, program, lease):
    # Most calls are allocations, so without a weight the sample may have few others.
    step_through(world, program, lease, stride=71, io_weight=4)


@pytest.mark.slow
@pytest.mark.parametrize(("program", "lease"), PROGRAMS)
def test_every_call(world, program, lease):
    step_through(world, program, lease, stride=1)
