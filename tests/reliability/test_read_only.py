"""A cache folder that cannot be written gives hits, and new builds go to the node's disk."""

import os
import re
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest
from folders import ask, findings, give_node_disk, needs_root, read_only, snapshot, start_for_user
from harness import KERNCACHE, World, returning
from node import ALICE, BOB, install

pytestmark = needs_root

REQUIRE_HIT = {"KERNCACHE_REQUIRE_HIT": 1}


@pytest.fixture
def filled(world: World) -> Path:
    """The user's cache folder with one module, and its daemon still running."""
    give_node_disk(world)
    start_for_user(world)
    assert ask(world, 1) == "built"
    return world.home / ".cache" / "kerncache"


@pytest.mark.parametrize("place", ["home", "KERNCACHE_DIR"])
def test_a_command_hits_with_no_set_up(world: World, place: str) -> None:
    disk = give_node_disk(world)
    world.on_demand()
    folder = world.home
    if place != "home":
        folder = world.env[place] = world.root / "my cache"
    world.write("f.c", returning(1))
    world.write("g.c", returning(2))
    world.cli("gcc", "-c", "f.c")
    world.cli("stop")
    built = (world.dir / "f.o").read_bytes()
    (world.dir / "f.o").unlink()

    kerncache = [*read_only(folder), KERNCACHE]
    world.cleanup.callback(world.run, *kerncache, "stop", status=None)
    world.run(*kerncache, "gcc", "-c", "f.c", env=REQUIRE_HIT)
    assert (world.dir / "f.o").read_bytes() == built
    assert world.run(*kerncache, "gcc", "-c", "g.c", env=REQUIRE_HIT, status=None).returncode
    world.run(*kerncache, "gcc", "-c", "g.c")
    world.run(*kerncache, "gcc", "-c", "g.c", env=REQUIRE_HIT)
    assert len(list(disk.glob("*/store/own/*"))) == 2


def test_a_cache_whose_daemon_was_killed(world: World, filled: Path) -> None:
    world.crash()
    with sqlite3.connect(f"file:{filled}/private/index.db?immutable=1", uri=True) as index:
        assert not index.execute("SELECT * FROM sqlite_master").fetchall()  # all is in the log
    start_for_user(world, prefix=read_only(filled))
    assert ask(world, 1, env=REQUIRE_HIT) == "hit"


def test_a_cache_that_its_daemon_still_uses(world: World, filled: Path) -> None:
    with World() as container:
        give_node_disk(container)
        container.cache = filled
        container.start(prefix=read_only(filled))
        assert ask(container, 1) == "hit"
    assert [ask(world, 1), ask(world, 2)] == ["hit", "built"]


def test_every_variant_hits_and_none_is_stale(world: World, filled: Path) -> None:
    world.write("a.c", returning("N", '#include "n.h"'))

    def with_header(number: int) -> tuple[str, int]:
        world.write("n.h", f"#define N {number}")
        module = world.build("a.c")
        return module.outcome, module.value

    assert [with_header(1), with_header(2)] == [("built", 1), ("built", 2)]
    world.stop()
    start_for_user(world, prefix=read_only(filled))
    assert [with_header(n) for n in (1, 2, 3)] == [("hit", 1), ("hit", 2), ("built", 3)]


@pytest.mark.parametrize("damaged", ["store/own/*/*", "private/index.db"])
def test_damage_costs_a_build(world: World, filled: Path, damaged: str) -> None:
    world.stop()
    (path,) = filled.glob(damaged)
    with path.open("r+b") as file:
        file.write(b"damage")
    before = snapshot(filled)
    start_for_user(world, prefix=read_only(filled))
    assert [ask(world, 1), ask(world, 1)] == ["built", "hit"]
    assert snapshot(filled) == before
    assert re.search("was altered|are not used", world.log.read_text())


def test_a_folder_that_is_no_cache_is_an_error(world: World) -> None:
    world.on_demand()
    done = world.run(
        *read_only(world.home), KERNCACHE, "stats", env={"KERNCACHE_DIR": world.home}, status=1
    )
    assert "KERNCACHE_DIR" in done.stderr and "Read-only file system" in done.stderr


@pytest.mark.parametrize(
    ("owner", "mode", "problem"),
    [
        (0, 0o644, None),
        (BOB, 0o644, f"uid {BOB}, which is neither you nor root"),
        (0, 0o666, "open to other users"),
    ],
    ids=["root", "another user", "open to all"],
)
def test_whose_cache_is_trusted(
    world: World, filled: Path, owner: int, mode: int, problem: str | None
) -> None:
    world.stop()
    image = Path(shutil.copytree(filled, world.root / "image"))
    subprocess.run(["chmod", "-R", "a+rX", image], check=True)
    os.chown(image / "private/index.db", owner, owner)
    os.chmod(image / "private/index.db", mode)
    programs = world.root / "programs"
    programs.mkdir()
    alice = ["setpriv", f"--reuid={ALICE}", f"--regid={ALICE}", "--clear-groups"]
    alice.append(f"{install(programs)}/bin/kerncache")
    world.kerncache = world.script("as-alice", f'exec {" ".join(alice)} "$@"')
    for folder in (world.tmp, world.root / "node"):
        folder.chmod(0o1777)
    world.on_demand()
    world.env["KERNCACHE_DIR"] = image
    assert ask(world, 1) == ("built" if problem else "hit")
    (finding,) = findings(world, "read-only")
    assert finding["status"] == ("warning" if problem else "ok")
    assert (problem or str(image)) in finding["detail"]
