"""A daemon that does not answer costs a job one wait, and a busy one is not taken for dead."""

import contextlib
import signal
import socket
import sys
import time
from pathlib import Path

from harness import BUILD, built, finish, returning, wait_for

GIVE_UP = 4.5  # seconds
PRODUCE = "import kerncache; kerncache.get_or_produce('test', 'key', lambda: {'file': b''})"


@contextlib.contextmanager
def stopped(*processes):
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)


def fails_without_waiting(world):
    """A wait would end at the timeout, which has another message."""
    done = world.cli("build", "--timeout", "500ms", "a.c", status=None)
    return done.returncode and "stopped or stuck" in done.stderr


def test_a_stopped_daemon_costs_all_processes_one_wait(world):
    world.start("--jobs", 1)
    world.write("a.c", returning(1))
    gate = world.gate("gated-gcc")
    running = world.spawn(world.kerncache, gate.path, "-c", "a.c", "-o", "running.o")
    gate.wait()
    queued = world.spawn(world.kerncache, "gcc", "-c", "a.c", "-o", "queued.o")
    module = world.start_build("a.c")
    world.wait_stats(queued=2)
    with stopped(world.daemon):
        gate.open()
        commands = [world.spawn(world.kerncache, name) for name in ("stats", "doctor")]
        for process in (running, queued):
            finish(process, timeout=20)
        assert len(gate.pids()) == 1
        assert (world.dir / "running.o").exists() and (world.dir / "queued.o").exists()
        for process in (module, *commands):
            done = finish(process, status=None)
            assert done.returncode and "does not answer" in done.stdout + done.stderr

        assert fails_without_waiting(world)
        elsewhere = {"HOME": "/nonexistent", "TMPDIR": world.dir, "KERNCACHE_TIMEOUT": "500ms"}
        done = world.cli("gcc", "-c", "a.c", env=elsewhere | {"KERNCACHE_VERBOSE": 1})
        assert "stopped or stuck" in done.stderr
        package = {"PYTHONPATH": BUILD / "libexec/kerncache/python"}
        done = world.run(sys.executable, "-c", PRODUCE, env=elsewhere | package)
        assert "stopped or stuck" in done.stderr
    world.stats()
    assert world.build("a.c").value == 1


def test_short_timeouts_add_up_to_the_one_wait(kc):
    kc.write("a.c", returning(1))
    with stopped(kc.daemon):
        waits = [fails_without_waiting(kc) for _ in range(11)]
        assert not waits[0] and waits[-1]
        assert "does not answer" in kc.cli("stop", status=None).stderr


def test_a_full_backlog_costs_one_wait(world):
    world.write("a.c", returning(1))
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as first:
        listener.bind(str(world.socket))
        listener.listen(0)
        first.connect(str(world.socket))
        world.cli("gcc", "-c", "a.c", timeout=20)
        assert fails_without_waiting(world)
    world.start()
    assert world.build("a.c").value == 1


def test_a_slow_index_and_a_suspended_job_are_no_silence(world):
    """The second client and the daemon are suspended together, and the client runs again first."""

    def is_connected(process):
        return any(
            "socket" in str(fd.readlink()) for fd in Path(f"/proc/{process.pid}/fd").iterdir()
        )

    with type(world)() as suspended:
        for each in (world, suspended):
            each.start()
            each.write("a.c", returning(1))
        reached = world.pause("before-commit")
        storing = world.start_build("a.c")
        with reached(), stopped(suspended.daemon):
            looking = world.start_build("a.c", "--", "-DOTHER")
            stats = world.spawn(world.kerncache, "stats")
            client = suspended.start_build("a.c")
            wait_for(lambda: is_connected(client), "the connection")
            with stopped(client):
                time.sleep(GIVE_UP + 1)  # it is the passing of that time that is tested
            time.sleep(0.3)
        assert [built(each).value for each in (storing, looking, client)] == [1, 1, 1]
        finish(stats)


def test_a_daemon_that_stops_during_an_import_ends_it(kc):
    kc.build("-", input=returning(1))
    kc.cli("export", "all.bundle")
    reached = kc.pause("after-import-batch")
    importing = kc.spawn(kc.kerncache, "import", "all.bundle")
    with reached(), stopped(kc.daemon):
        assert "does not answer" in finish(importing, status=1, timeout=20).stderr
