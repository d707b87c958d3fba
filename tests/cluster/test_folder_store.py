"""A remote store in a folder that the nodes share, and `kerncache trim`."""

import contextlib
import ctypes
import json
import os
import resource
import signal
import stat
import sys
import time
from pathlib import Path

import pytest
from hanging_mount import MNT_DETACH, has_fuse
from harness import ROOT, is_alive, wait_for
from servers import Folder
from storing import LARGE, PATIENT, build, publish

DAY = 86400


@pytest.fixture
def folder(stack):
    return stack.enter_context(Folder())


def age(paths, seconds):
    for path in paths:
        os.utime(path, (time.time() - seconds,) * 2, follow_symlinks=False)


def trim(world, *arguments, **options):
    return json.loads(world.cli("trim", "--json", *arguments, **options).stdout)


def folder_processes(node):
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            pid, name, _, parent, *_ = (path / "stat").read_text().split()
            if (name, parent) == ("(kerncache-folde)", str(node.daemon.pid)):
                found.append(int(pid))
    return found


def made_up(folder, number, size=4096, suffix="v1"):
    digest = f"{number:02x}" * 32
    path = folder.path / digest[:2] / f"team.{digest}.{suffix}"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(os.urandom(size))
    return path


def test_a_large_entry_travels_in_two_private_files(new_node, folder):
    writer, reader = new_node(folder, *PATIENT), new_node(folder, *PATIENT)
    made = publish(writer, 5, LARGE)
    fetched = build(reader, 5, LARGE)
    assert (fetched.outcome, fetched.path.read_bytes()) == ("hit", made.path.read_bytes())
    assert sorted(path.suffix for path in folder.files()) == [".outputs", ".v1"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.path.rglob("*")} == {0o700, 0o600}


@pytest.mark.parametrize("mode", [0o2770, 0o770, 0o3770], ids=["setgid", "plain", "sticky"])
def test_new_files_are_open_to_the_folders_group(new_node, stack, mode):
    folder = stack.enter_context(Folder(mode))
    team = 4242 if os.geteuid() == 0 else os.getgroups()[-1]
    os.chown(folder.path, -1, team)
    publish(new_node(folder, *PATIENT))
    made = [path.stat() for path in folder.path.rglob("*")]
    assert {(status.st_gid, status.st_mode & 0o1777) for status in made} == {
        (team, 0o770),
        (team, 0o660),
    }


def test_what_is_altered_or_no_file_is_ignored_and_then_replaced(new_node, folder):
    node = new_node(folder, *PATIENT)
    publish(node)
    outside = node.write("outside", "untouched")
    for pattern, spoil in [
        ("*.outputs", lambda path, old: path.write_bytes(old[:-1] + b"x")),
        ("*.outputs", lambda path, old: path.write_bytes(old[:100])),
        ("*.v1", lambda path, old: path.write_bytes(old.replace(b"fPIC", b"fpic"))),
        ("*.v1", lambda path, _: path.write_bytes(bytes(5 << 20))),
        ("*.v1", lambda path, _: os.mkfifo(path)),
        ("*.v1", lambda path, _: path.symlink_to(outside)),
    ]:
        for path in folder.files(pattern):
            old = path.read_bytes()
            path.unlink()
            spoil(path, old)
        node.cli("rm", "--all")
        assert publish(node).outcome == "built"
    assert (outside.read_text(), node.stats()["remote_errors"]) == ("untouched", 0)
    assert build(new_node(folder, *PATIENT)).outcome == "hit"


def test_a_writer_that_dies_leaves_nothing_to_find(new_node, folder):
    writer = new_node(folder, *PATIENT)
    publish(writer, 1)
    whole = folder.files()
    reached = writer.pause("before-last-piece")
    build(writer, 2, LARGE)
    with reached():
        helpers = folder_processes(writer)
        writer.crash()
    wait_for(lambda: not any(map(is_alive, helpers)), "the writer's processes to end")
    (leftover,) = set(folder.files()) - set(whole)
    assert leftover.stat().st_size == 8 << 20

    other = new_node(folder, *PATIENT)
    assert publish(other, 2, LARGE).outcome == "built"
    assert other.stats()["remote_rejected"] == 0
    assert trim(other, folder.url)["leftovers"] == 0  # its writer might still be at work
    age(folder.files(), 2 * 3600)
    assert trim(other, folder.url).items() >= {"leftovers": 1, "files": 4}.items()
    assert not leftover.exists()


def test_a_killed_folder_process_is_replaced(new_node, folder):
    node = new_node(folder, *PATIENT)
    publish(node, 1)
    helpers = folder_processes(node)
    assert helpers
    for pid in helpers:
        os.kill(pid, signal.SIGKILL)
    publish(node, 2)
    assert node.stats()["remote_errors"] == 0


def test_a_folder_without_room_still_serves_what_it_has(new_node, folder):
    publish(new_node(folder, *PATIENT), 1)
    node = new_node(folder, *PATIENT, "--remote-backoff", "1h")
    publish(node, 2)
    whole = folder.files()
    for pid in folder_processes(node):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (100, 100))
    build(node, 3)
    node.wait_stats(remote_dropped=1)
    assert "File too large; it gets no upload" in node.log.read_text()
    assert (folder.files(), build(node, 1).outcome) == (whole, "hit")


def test_a_missing_folder_is_not_made(new_node, folder):
    """It may be the place of a mount that is not there yet."""
    folder.path.rmdir()
    node = new_node(folder, *PATIENT)
    assert build(node).outcome == "built"
    assert "No such file or directory" in node.log.read_text()
    assert not folder.path.exists()


@pytest.mark.parametrize("hang", ["stopped", *(["mount"] if has_fuse() else [])])
def test_a_hung_folder_holds_up_no_build_and_no_exit(new_node, folder, world, hang):
    flags = ("--remote-timeout", "300ms", "--remote-backoff", "1ms")
    node = new_node(folder, *flags)
    if hang == "mount":
        server = world.spawn(
            sys.executable, ROOT / "tests/lib/hanging_mount.py", folder.path, "list"
        )
        assert server.stdout.readline() == "mounted\n", server.stderr.read()
        node.cleanup.callback(ctypes.CDLL(None).umount2, bytes(folder.path), MNT_DETACH)
    else:
        build(node, 1)
        wait_for(lambda: any(map(node.stats().get, ["remote_uploads", "remote_dropped"])))
        with contextlib.suppress(OSError):  # on a busy machine, a request has timed out already
            for pid in folder_processes(node):
                os.kill(pid, signal.SIGSTOP)
    assert build(node, 2).outcome == "built"
    wait_for(lambda: "wait for the filesystem: timed out" in node.log.read_text())
    node.cli("stop")
    assert node.daemon.wait(30) == 0
    node.start()
    assert build(node, 2).outcome == "hit"


def test_trimming_goes_by_last_use(new_node, folder):
    writer = new_node(folder, *PATIENT)
    publish(writer, 1), publish(writer, 2)
    age(folder.files(), 10 * DAY)
    assert build(new_node(folder, *PATIENT), 1).outcome == "hit"
    assert trim(writer, folder.path, "--max-age", "1w")["removed_files"] == 2
    reader = new_node(folder, *PATIENT)
    assert (build(reader, 1).outcome, build(reader, 2).outcome) == ("hit", "built")


def test_trim_removes_the_oldest_until_each_limit_holds(world, folder):
    files = [made_up(folder, number, 1 << 16) for number in (200, 3, 255, 0, 17, 90)]
    for days, path in enumerate(files):
        age([path], days * DAY)
    said = world.cli("trim", folder.path, "--max-files", "1", "--dry-run").stdout
    assert said.startswith("Would remove 5 files (")
    for flags, left in [
        ((), 6),
        (("--max-age", "4.5d"), 5),
        (("--max-size", "230K"), 3),
        (("--max-files", "2", "--max-size", "1G"), 2),
    ]:
        assert trim(world, folder.url, *flags)["files"] == left
        assert folder.files() == sorted(files[:left])


def test_trim_touches_only_the_stores_own_files(world, folder):
    ours = made_up(folder, 1)
    behind_a_link = made_up(folder, 2)
    behind_a_link.parent.rename(folder.dir / "elsewhere")
    behind_a_link.parent.symlink_to(folder.dir / "elsewhere")
    others = [folder.path / "README", ours.with_name("a" * 38), ours.with_suffix(".v1.bak")]
    others.append(ours.with_name(behind_a_link.name))
    others.append(made_up(folder, 0, suffix="withdrawn"))
    for path in others:
        path.write_text("mine")
    age([ours, behind_a_link, *others], DAY)
    assert trim(world, folder.path, "--max-age", "1s")["removed_files"] == 1
    assert all(path.exists() for path in [behind_a_link, *others])


def test_trim_names_what_is_wrong(world, folder):
    for arguments, status, cause in [
        ([], 2, "name one folder"),
        (["file://shared/kernels"], 2, "three slashes"),
        ([folder.path, "--max-size", "much"], 2, "--max-size"),
        ([folder.dir / "missing"], 1, "missing: No such file or directory"),
    ]:
        assert cause in world.cli("trim", *arguments, status=status).stderr
