"""kill -9 at each step of publishing and evicting: after a restart the entry is whole or absent."""

import os
import signal
from pathlib import Path

import pytest
from harness import built, is_alive, returning, wait_for


def check_tidy(world):
    assert not list((world.cache / "tmp").glob("entry-*"))
    wait_for(
        lambda: len(world.stored()) == world.stats()["entries"], "the store to match the index"
    )
    world.cli("verify")


@pytest.mark.parametrize(
    "point", ["before-publish", "after-copy", "after-rename", "before-commit", "after-commit"]
)
def test_while_publishing(kc, point):
    kc.write("a.c", returning(1))
    reached = kc.pause(point)
    client = kc.start_build("a.c")
    with reached():
        client.send_signal(signal.SIGSTOP)
        kc.crash()
    kc.start()
    assert kc.stats()["entries"] == (point == "after-commit")
    check_tidy(kc)
    assert not list((kc.cache / "tmp").iterdir())
    client.send_signal(signal.SIGCONT)
    assert built(client).value == 1


@pytest.mark.parametrize("point", ["before-evict-commit", "before-delete", "after-delete"])
def test_while_evicting(world, point):
    flags = ["--max-entries", 1, "--grace-period", 0]
    world.start(*flags)
    world.build("-", input=returning(1))
    reached = world.pause(point)
    world.write("a.c", returning(2))
    world.start_build("a.c")
    with reached():
        world.crash()
    world.start(*flags)
    world.wait_stats(entries=1)
    check_tidy(world)
    assert world.build("-", input=returning(1)).value == 1


def test_a_client_does_not_hang_when_no_daemon_comes_back(kc):
    kc.write("a.c", returning(1))
    reached = kc.pause("after-copy")
    client = kc.start_build("a.c")
    with reached():
        kc.crash()
    assert "no daemon" in client.communicate(timeout=30)[1] and client.returncode == 1


def test_a_killed_runner_leaves_no_compiler_and_costs_a_rebuild(kc):
    gate = kc.gate()
    kc.write("a.c", returning(1))
    client = kc.start_build("--compiler", gate.path, "a.c")
    gate.wait()
    (compiler,) = gate.pids()
    runner = int(Path(f"/proc/{compiler}/stat").read_text().split()[3])
    family = [compiler, *Path(f"/proc/{compiler}/task/{compiler}/children").read_text().split()]
    os.kill(runner, signal.SIGKILL)
    wait_for(lambda: not any(map(is_alive, family)), "the compilers to end")
    gate.open()
    assert built(client).value == 1
    wait_for(lambda: not list((kc.cache / "tmp").iterdir()), "the clearing up")
