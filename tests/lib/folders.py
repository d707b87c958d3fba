"""Cache folders as clusters have them: on a network, read-only, or short of inodes."""

import contextlib
import json
import os
import time
from pathlib import Path
from typing import Any

import pytest
from harness import BUILD, World, returning, wait_for

FILESYSTEMS = BUILD / "tests" / "libfilesystems.so"
DAY = 24 * 3600
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can mount a filesystem")


def ask(world: World, number: int, *flags: str, **options: Any) -> str:
    """The outcome of a request for a module, whose value is checked."""
    module = world.build(*flags, "-", input=returning(number), **options)
    assert module.value == number
    return module.outcome


def findings(world: World, check: str) -> list[dict[str, Any]]:
    """What `doctor` says under one heading."""
    report = json.loads(world.cli("doctor", "--json", status=None).stdout)
    return [finding for finding in report if finding["check"] == check]


def snapshot(folder: Path) -> dict[Path, tuple[int, int]]:
    """Each file's size and time, but for those of builds in progress."""
    found = {}
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with contextlib.suppress(FileNotFoundError):
                found[path] = (path.lstat().st_size, path.lstat().st_mtime_ns)
    return {path: facts for path, facts in found.items() if folder / "tmp" not in path.parents}


def make_older(folder: Path, seconds: float) -> None:
    then = time.time() - seconds
    for path in snapshot(folder):
        with contextlib.suppress(FileNotFoundError):
            os.utime(path, (then, then))


def give_node_disk(world: World) -> Path:
    """Keeps the world's node folders out of the real /tmp."""
    disk = world.root / "node"
    disk.mkdir()
    world.env["KERNCACHE_NODE_DIR"] = str(disk)
    return disk


def join_network(world: World, home: Path) -> None:
    """Makes the world a node whose home is this folder, on a network filesystem."""
    give_node_disk(world)
    world.env |= {"HOME": str(home), "FAKE_NETWORK": str(home), "LD_PRELOAD": str(FILESYSTEMS)}


def start_for_user(world: World, *flags: Any, **options: Any) -> None:
    """Starts a daemon that finds its folders as one on demand does."""
    world.start("--cache-dir", "", *flags, **options)


def mounting(script: str, *paths: Path) -> list[Any]:
    """A prefix that runs a command after a script, in a mount namespace of its own."""
    shell = f'{script} && shift {len(paths)} && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", shell, "sh", *paths]


def read_only(folder: Path) -> list[Any]:
    return mounting('mount --bind -o ro "$1" "$1"', folder)


class SmallDisk:
    """A daemon for which `folder` is a tmpfs, which only it sees."""

    def __init__(self, world: World, folder: Path, mount: str, *flags: Any, **options: Any) -> None:
        self.world, self.folder = world, folder
        folder.mkdir(exist_ok=True)
        prefix = mounting(f'mount -t tmpfs -o {mount} small "$1"', folder)
        world.start(*flags, prefix=prefix, **options)
        self.enter = ["nsenter", f"--target={world.daemon.pid}", "--mount", f"--wd={world.dir}"]
        self.seen = Path(f"/proc/{world.daemon.pid}/root{folder}")

    def run(self, script: str) -> None:
        self.world.run(*self.enter, "sh", "-c", script, "sh", self.folder, status=None)

    def free_inodes(self) -> int:
        wait_for(lambda: not os.listdir(self.seen / "tmp"), "the last build's folder to go")
        return os.statvfs(self.seen).f_favail

    def take_inodes(self, count: int) -> None:
        """Makes files as a job would."""
        first = len(os.listdir(self.seen))
        for number in range(first, first + count):
            (self.seen / f"job-{number}").touch()
