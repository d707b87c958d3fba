"""The launcher as a process: signals, terminals, other launchers, and a cache that fails."""

import contextlib
import os
import pty
import select
import signal

import pytest
from harness import KERNCACHE, PATIENCE, finish, is_alive, returning, value_of, wait_for

WARNS = "int f(void) { int unused; return 0; }\n"


class Terminal:
    def __init__(self, world, *argv):
        self.master, slave = pty.openpty()
        world.cleanup.callback(os.close, self.master)
        self.process = world.spawn(*argv, stdout=slave, stderr=slave, env={"TERM": "xterm"})
        os.close(slave)
        self.shown = b""

    def read(self, until=None):
        with contextlib.suppress(OSError):  # which is how a terminal ends
            while not (until and until in self.shown):
                assert select.select([self.master], [], [], PATIENCE)[0], self.shown
                self.shown += os.read(self.master, 4096)
        return self.shown


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_colour_survives_on_a_terminal_and_stays_off_a_pipe(kc, compiler):
    line = (compiler, "-Wall", "-c", kc.write("w.c", WARNS).name)
    plain = Terminal(kc, *line).read()
    assert b"\x1b[" in plain
    assert [Terminal(kc, KERNCACHE, *line).read() for _ in range(2)] == [plain] * 2
    assert kc.stats()["hits"] == 1
    assert kc.cli(*line).stderr == kc.run(*line).stderr


def test_a_terminal_gets_both_streams_in_order(kc):
    line = (KERNCACHE, "sh", "-c", "echo 1 >&2; echo 2; echo 3 >&2; seq 4 3000")
    expected = b"".join(b"%d\r\n" % n for n in range(1, 3001))
    assert [Terminal(kc, *line).read() for _ in range(2)] == [expected] * 2
    assert kc.stats()["hits"] == 1


def test_a_terminal_shows_what_a_wait_is_for(kc):
    gate = kc.gate()
    line = (KERNCACHE, gate.path, "-c", kc.write("a.c", "int a;"))
    first = Terminal(kc, *line)
    gate.wait()
    second = Terminal(kc, *line)
    assert b"kerncache: waiting for the same build" in second.read(until=b"same build")
    gate.open()
    assert second.read().endswith(b"\r\x1b[K")
    assert first.read() == b""


def test_eight_processes_in_eight_folders_run_one_compiler(kc):
    gate = kc.gate()
    sources = [kc.write(f"rank{n}/m.c", returning(7)) for n in range(8)]
    line = (KERNCACHE, gate.path, "-shared", "-fPIC", "-o", "m.so")
    kc.env["KERNCACHE_RELOCATE"] = "force"  # the gate is a wrapper, which ties the folders
    ranks = [kc.spawn(*line, source, cwd=source.parent) for source in sources]
    kc.wait_stats(waiting=8)
    gate.open()
    for rank, source in zip(ranks, sources, strict=True):
        finish(rank)
        assert value_of(source.parent / "m.so") == 7
    assert len(gate.pids()) == 1


def test_every_waiter_gets_the_compilers_own_error(kc):
    gate = kc.gate()
    line = (KERNCACHE, gate.path, "-c", kc.write("bad.c", "int x = y;").name)
    ranks = [kc.spawn(*line) for _ in range(3)]
    kc.wait_stats(waiting=3)
    gate.open()
    plain = kc.run("gcc", "-c", "bad.c", status=1).stderr
    assert [finish(rank, status=1).stderr for rank in ranks] == [plain] * 3


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_the_compiler_and_a_waiter_takes_over(kc, number):
    gate = kc.gate()
    line = (KERNCACHE, gate.path, "-c", kc.write("a.c", "int a;"))
    first = kc.spawn(*line)
    gate.wait()
    second = kc.spawn(*line)
    kc.wait_stats(waiting=2)
    first.send_signal(number)
    if number == signal.SIGINT:  # a shell acts on it only after its child
        gate.open()
    finish(first, status=-number)
    wait_for(lambda: not is_alive(gate.pids()[0]), "the compiler to end")
    gate.open()
    finish(second)
    assert (kc.dir / "a.o").exists()


def test_a_command_that_handles_a_signal_decides_the_status_and_is_not_stored(kc):
    script = "trap 'echo stopped; exit 0' TERM; echo ready; while :; do sleep 0.05; done"
    process = kc.spawn(KERNCACHE, "sh", "-c", script)
    assert process.stdout.readline() == "ready\n"
    process.terminate()
    assert finish(process).stdout == "stopped\n"
    assert kc.stats()["entries"] == 0


def test_a_compilers_own_death_and_status_are_the_launchers(kc):
    kc.cli("sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)
    kc.cli("sh", "-c", "exit 42", status=42)


def test_output_that_cannot_be_written_is_a_failure(kc):
    line = ("gcc", "-E", kc.write("a.c", "int a;"))
    for _ in ("as a build", "as a hit"):
        with open("/dev/full", "w") as full:
            assert "No space left" in kc.cli(*line, stdout=full, status=1).stderr
        assert "int a;" in kc.cli(*line).stdout


def test_without_a_daemon_the_compiler_runs_with_its_input(world):
    done = world.cli("gcc", "-shared", "-xc", "-", "-o", "m.so", input=returning(5))
    assert (done.stderr, value_of(world.dir / "m.so")) == ("", 5)


def test_a_daemon_that_dies_during_the_build_costs_nothing(kc):
    gate = kc.gate()
    process = kc.spawn(KERNCACHE, gate.path, "-Wall", "-c", kc.write("w.c", WARNS).name)
    gate.wait()
    kc.crash()
    gate.open()
    assert finish(process).stderr == kc.run("gcc", "-Wall", "-c", "w.c").stderr
    assert len(gate.pids()) == 1


def test_the_timeout_ends_a_wait_but_not_the_callers_own_compiler(kc):
    gate = kc.gate()
    line = (KERNCACHE, gate.path, "-c", kc.write("a.c", "int a;"))
    first = kc.spawn(*line, env={"KERNCACHE_TIMEOUT": "1s"})
    gate.wait()
    # Elsewhere, since a build whose output another process writes meanwhile is not stored.
    second = kc.spawn(*line, env={"KERNCACHE_TIMEOUT": "1s"}, cwd=kc.home)
    gate.wait(2)
    gate.open()
    finish(first), finish(second)
    assert len(gate.pids()) == 2 and kc.stats()["entries"] == 1


def test_a_daemon_is_started_on_demand(world):
    world.on_demand()
    for _ in range(2):
        world.cli("gcc", "-c", world.write("a.c", "int a;"))
    assert world.stats()["hits"] == 1


def test_the_switches(kc, launch):
    line = ("gcc", "-c", kc.write("a.c", "int a;"))
    required = {"KERNCACHE_REQUIRE_HIT": 1}
    assert "KERNCACHE_REQUIRE_HIT" in kc.cli(*line, env=required, status=1).stderr
    assert not (kc.dir / "a.o").exists()
    assert launch("gcc", "--version", env=required).outcome == "probe"
    assert launch(*line, env={"KERNCACHE_DISABLE": 1}).outcome == "disabled"
    assert (kc.dir / "a.o").exists()
    assert launch(*line).outcome == "built"
    assert launch(*line, env={"KERNCACHE_RECACHE": 1}).outcome == "built"
    assert launch(*line, env=required).outcome == "hit"
    assert kc.cli(*line, env={"KERNCACHE_VERBOSE": 1}).stderr == "kerncache: gcc: hit\n"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bulid", "'bulid' is neither a command nor a program in PATH"),
        ("/no/gcc", "'/no/gcc' does not exist"),
        ("/etc/passwd", "'/etc/passwd' is not an executable file"),
    ],
)
def test_a_name_that_is_no_program_is_wrong_usage(world, name, cause):
    assert cause in world.cli(name, "a.c", status=2).stderr
