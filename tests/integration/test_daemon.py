"""The daemon's life: by hand, and on demand."""

import fcntl
import os
from pathlib import Path

import pytest
from harness import KERNCACHED, built, is_alive, returning, wait_for


@pytest.fixture(autouse=True)
def source(world):
    world.write("a.c", returning(1))


def bytes_read(pid):
    return int(Path(f"/proc/{pid}/io").read_text().split()[1])


def test_entries_and_stamps_survive_a_restart(kc):
    first = kc.build("a.c")
    kc.stop()
    assert not kc.socket.exists()
    kc.start()
    before = bytes_read(os.getpid())  # which includes the children that were waited for
    again = kc.build("a.c")
    assert (again.outcome, again.path) == ("hit", first.path)
    assert bytes_read(os.getpid()) - before < 2 << 20, "the toolchain was hashed again"


def test_a_leftover_socket_is_cleared(kc):
    kc.build("a.c")
    kc.crash()
    assert kc.socket.exists()
    kc.start()
    assert kc.build("a.c").outcome == "hit"


def test_one_daemon_for_each_folder_and_each_socket(kc):
    def second(socket, folder):
        return kc.run(KERNCACHED, "--socket", socket, "--cache-dir", folder, status=1).stderr

    assert f"another kerncached uses the cache folder {kc.cache}" in second("other", kc.cache)
    assert f"another daemon listens on {kc.socket}" in second(kc.socket, "other")
    assert "is no socket" in second("a.c", "other")
    assert "at most 107 bytes" in second("s" * 108, "other")
    assert kc.build("a.c").value == 1


def test_a_folder_of_other_things_is_not_taken_for_a_cache(world):
    precious = world.write("tmp/precious", "")
    done = world.run(KERNCACHED, "--socket", world.socket, "--cache-dir", world.dir, status=1)
    assert "is no cache folder" in done.stderr and precious.exists()


def test_stop_returns_once_the_daemon_has_gone(kc):
    kc.cli("stop")
    assert kc.daemon.wait(1) == 0 and not kc.socket.exists()


def test_16_clients_start_one_daemon(world):
    world.on_demand()
    modules = [built(client) for client in [world.start_build("a.c") for _ in range(16)]]
    assert {m.value for m in modules} == {1}
    assert world.stats()["builds"] == 1 and world.stats()["requests"] == 16
    assert (world.cache / "private").stat().st_mode & 0o077 == 0


def test_the_daemon_inherits_nothing_from_its_client(world):
    world.on_demand()
    read_end, write_end = os.pipe()
    with world.write("lock", "").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        world.build("a.c", pass_fds=[lock.fileno(), write_end], env={"SECRET": "hunter2"})
    os.close(write_end)
    os.set_blocking(read_end, False)
    assert os.read(read_end, 1) == b""
    os.close(read_end)
    with (world.dir / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    pid = world.stats()["pid"]
    assert os.getsid(pid) == pid and os.readlink(f"/proc/{pid}/cwd") == "/"
    assert b"hunter2" not in Path(f"/proc/{pid}/environ").read_bytes()


def test_another_job_goes_on_when_the_daemon_is_killed(world):
    world.on_demand()
    gate = world.gate()
    client = world.start_build("--compiler", gate.path, "a.c")
    gate.wait()
    killed = world.stats()["pid"]
    os.kill(killed, 9)
    gate.open()
    assert built(client).value == 1 and world.stats()["pid"] != killed


def configure(world, text):
    world.write(world.home / ".config/kerncache/kerncached.conf", text)


def test_an_idle_daemon_exits(world):
    world.on_demand()
    configure(world, "idle-exit = 300ms\n")
    pid = world.stats()["pid"]
    wait_for(lambda: not is_alive(pid), "the daemon to exit")
    assert world.build("a.c").value == 1


def test_the_client_says_why_the_daemon_could_not_start(world):
    world.on_demand()
    configure(world, "\njobs = many\n")
    assert "kerncached.conf: line 2: jobs: 'many'" in world.cli("build", "a.c", status=1).stderr


@pytest.mark.parametrize("variable", ["TMPDIR", "KERNCACHE_DIR", "XDG_CACHE_HOME"])
def test_folders_longer_than_a_socket_path(world, variable):
    world.on_demand()
    long = world.root / ("long " * 40)
    long.mkdir()
    world.env |= {variable: str(long), "HOME": "/"}
    assert [world.build("a.c").outcome for _ in range(2)] == ["built", "hit"]
    assert world.build("a.c").path.is_relative_to(long)


@pytest.mark.parametrize("home", [None, "/", "/proc/nowhere"])
def test_without_a_usable_home(world, home):
    world.on_demand()
    world.env["HOME"] = home
    assert world.build("a.c").path.is_relative_to(world.tmp / f"kerncache-{os.geteuid()}")


def test_a_temporary_folder_that_others_can_enter_is_refused(world):
    world.on_demand()
    (world.tmp / f"kerncache-{os.geteuid()}").mkdir(0o755)
    assert "set KERNCACHE_DIR" in world.cli("build", "a.c", status=1, env={"HOME": None}).stderr
