"""What hangs for one user, or in a reload, holds up nobody else, and not the daemon's exit."""

import contextlib
import ctypes
import os
import signal
import socket
import sys
import tempfile
from pathlib import Path

import pytest
from hanging_mount import MNT_DETACH, has_fuse
from harness import ROOT, returning, wait_for
from node import ALICE, acting_as
from wire import Raw, encode

PUBLISH = 'publish { product { outputs { name: "file" } } }'


def mounted_file(world, hanging):
    """A descriptor of a file on a mount that no path leads to."""
    folder = world.root / "mount"
    folder.mkdir()
    server = world.spawn(sys.executable, ROOT / "tests/lib/hanging_mount.py", folder, hanging)
    assert server.stdout.readline() == "mounted\n", server.stderr.read()
    try:
        fd = os.open(folder / "file", os.O_RDONLY)
    finally:
        ctypes.CDLL(None).umount2(bytes(folder), MNT_DETACH)

    def close():
        with contextlib.suppress(OSError):  # the server has gone
            os.close(fd)

    world.cleanup.callback(close)
    return fd


def connect(world, uid):
    with acting_as(uid):
        raw = Raw(world, greet=False)
    assert "features" in raw.ask("hello { version: 1 oldest_version: 1 }")
    return raw


def open_count(pid, path):
    count = 0
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            count += link.readlink() == path
    return count


@pytest.mark.parametrize("hanging", ["pause", *(["stat", "read", "close"] if has_fuse() else [])])
def test_one_users_hung_files_stall_nobody_else(idle, hanging):
    world, count = idle.world, 6
    idle.start(env={"KERNCACHE_PAUSE_DIR": world.pauses}, jobs=1, lease_timeout="1h")
    fifo = world.pauses / "before-publish"
    if hanging == "pause":
        os.mkfifo(fifo)
        world.cleanup.enter_context(fifo.open("r+b", buffering=0))
        fd = world.cleanup.enter_context(world.write("file", "content").open()).fileno()
    else:
        fd = mounted_file(world, hanging)
    for number in range(count):
        raw = connect(world, ALICE)
        raw.lease(f"hung-{number}")
        socket.send_fds(raw, [encode(PUBLISH)], [fd])
    if hanging == "pause":
        wait_for(lambda: open_count(world.daemon.pid, fifo) == count, "the copies to hang")
        fifo.unlink()
    unasked = connect(world, ALICE)
    socket.send_fds(unasked, [encode("release {}")], [fd] * 3)
    unasked.hang_up()

    for user in (idle.bob, idle.alice, idle.service):
        source = user.write("a.c", returning(user.uid))
        assert [user.build(source).outcome for _ in range(2)] == ["built", "hit"]
    idle.service.cli("stop")
    assert world.daemon.wait(10) == 0
    idle.start()


@pytest.mark.parametrize("source", ["/proc/version", *(["mount"] if has_fuse() else [])])
def test_a_file_on_another_filesystem_is_stored(kc, source):
    raw = Raw(kc)
    raw.lease("group")
    if source == "mount":
        fd = mounted_file(kc, "nothing")
    else:
        fd = os.open(source, os.O_RDONLY)
        kc.cleanup.callback(os.close, fd)
    assert "candidate" in raw.ask(PUBLISH, [fd])
    assert [path.read_bytes() for path in kc.stored()] == [os.pread(fd, 4096, 0)]


def test_a_file_on_another_filesystem_obeys_max_output_size(world):
    world.start("--max-output-size", 10)
    raw = Raw(world)
    raw.lease("group")
    with Path("/proc/version").open() as file:
        assert "max-output-size" in raw.ask(PUBLISH, [file.fileno()])
    assert not world.stored()


def test_descriptors_that_were_not_asked_for_are_not_kept(kc):
    raw = Raw(kc)
    with tempfile.NamedTemporaryFile(dir=kc.dir) as file:
        assert "stamp_reply" in raw.ask("stamp_query {}", [file.fileno()])
        assert open_count(kc.daemon.pid, Path(file.name)) == 0


@pytest.mark.parametrize("setting", [None, "trusted-keys", "signing-key", "remote-credentials"])
def test_a_reload_that_hangs_on_a_file_holds_up_nothing(world, setting):
    config = world.write("settings", "jobs = 3")
    world.start("--config", config)
    reached = world.pause("file")
    if setting:
        remote = "remote = http://localhost:1\n" * (setting == "remote-credentials")
        config.write_text(f"jobs = 5\n{remote}{setting} = {world.pauses / 'file'}")
    else:
        config.unlink()
        config.symlink_to(world.pauses / "file")
    world.daemon.send_signal(signal.SIGHUP)
    with reached():
        assert world.build("-", input=returning(1)).value == 1
        assert world.stats()["workers"] == 3
        world.stop()


def test_a_signal_during_a_reload_leads_to_another(world):
    config = world.write("settings", "jobs = 3")
    world.start("--config", config)
    reached = world.pause("before-reload")
    world.daemon.send_signal(signal.SIGHUP)
    with reached():
        config.write_text("jobs = 4")
        world.daemon.send_signal(signal.SIGHUP)
        assert world.stats()["workers"] == 3
    wait_for(lambda: world.log.read_text().count("settings reloaded") == 2, "both reloads")
    assert world.stats()["workers"] == 4
