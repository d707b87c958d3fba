"""A hit does to each file what the plain command does, whatever is there beforehand."""

import os
import shlex
import shutil
import stat
import struct

import pytest

# Each makes the state of `out` that a run meets.
STATES = {
    "absent": "",
    "filled": "echo old > out",
    "empty": ": > out",
    "private": "echo old > out; chmod 600 out",
    "empty and private": ": > out; chmod 600 out",
    "hard link": "echo old > out; ln out other",
    "empty hard link": ": > out; ln out other",
    "symbolic link": "echo old > other; ln -s other out",
    "folder": "mkdir out",
}
COMPILES = [
    "gcc -c a.c -o out",
    "gcc -S a.c -o out",
    "gcc -c a.c -MD -MF out",
    "gcc -shared -nostdlib a.s -o out",
    "clang -S a.c -o out",
]
SCRIPTS = [
    "echo new > out",
    "touch out",
    "echo more >> out",
    "rm -f out",
    "echo x > out && rm out",
    "set -C; echo new > out",
    "echo x 1<> out",
    "echo new > tmp; mv tmp out",
    "echo new > out; chmod +x out",
    "[ -e out ] || echo default > out",
    "[ -e out ] || gcc -c a.s -o out",
    "mkdir out; true",
    "ln a.c out",
    "cp -p a.c out",
]
LONG_AGO = 10**9


def snapshot(folder):
    """Each path's type, mode, links and content, and whether its time was renewed."""
    found = {}
    for path in folder.iterdir():
        status = path.lstat()
        plain = stat.S_ISREG(status.st_mode)
        renewed = plain and status.st_mtime > LONG_AGO
        found[path.name] = (status.st_mode, status.st_nlink, plain and path.read_bytes(), renewed)
    return found


def run_in_state(world, state, *argv):
    shutil.rmtree(world.dir)
    world.write("a.c", "int a = 1;\n")
    world.write("a.s", ".data\n")
    world.run("sh", "-c", STATES[state])
    for path in world.dir.iterdir():
        os.utime(path, (LONG_AGO, LONG_AGO))
    done = world.run(*argv, status=None)
    return done.returncode, done.stderr, snapshot(world.dir)


def assert_equal_in_every_state(kc, argv, first_states):
    plain = {state: run_in_state(kc, state, *argv) for state in STATES}
    for first in first_states:
        kc.cli("rm", "--all")
        for state in (first, *STATES):
            assert run_in_state(kc, state, kc.kerncache, *argv) == plain[state], (first, state)


@pytest.mark.parametrize(
    "first_states",
    [["absent"], pytest.param(list(STATES)[1:], marks=pytest.mark.slow)],
    ids=["first absent", "first present"],
)
class TestEveryState:
    @pytest.mark.parametrize("line", COMPILES)
    def test_a_compiler(self, kc, line, first_states):
        assert_equal_in_every_state(kc, shlex.split(line), first_states)

    @pytest.mark.slow
    @pytest.mark.parametrize("script", SCRIPTS)
    def test_another_command(self, kc, script, first_states):
        assert_equal_in_every_state(kc, ["sh", "-c", script], first_states)

    @pytest.mark.parametrize("script", SCRIPTS)
    def test_a_compilers_wrapper(self, kc, script, first_states):
        wrapper = kc.script("../bin/x-gcc", script)
        assert_equal_in_every_state(kc, [wrapper, "-c", "a.c"], first_states)


@pytest.mark.parametrize("line", [*COMPILES, "gcc -c a.c -g -gsplit-dwarf", "clang -c a.c -MD"])
def test_a_rebuild_over_the_output_hits(launch, line):
    launch.world.write("a.c", "int a = 1;\n")
    launch.world.write("a.s", ".data\n")
    assert [launch(*shlex.split(line)).outcome for _ in range(2)] == ["built", "hit"]
    launch.world.cli("rm", "--all")
    assert [launch(*shlex.split(line)).outcome for _ in range(2)] == ["built", "hit"]


def test_a_hit_writes_through_a_hard_link_once_a_build_has_shown_that(launch):
    world = launch.world
    world.write("a.c", "int a = 1;\n")
    launch("gcc", "-S", "a.c")
    os.link(world.dir / "a.s", world.dir / "other")
    for _ in range(2):
        other = world.write("other", "old")
        done = launch("gcc", "-S", "a.c")
        assert ".long" in other.read_text()
    assert done.outcome == "hit"


def test_a_wrappers_log_gets_every_line_unless_the_user_waives_it(launch):
    world = launch.world
    log = world.write("runs.txt", "")
    line = (world.script("x-gcc", 'echo run >> runs.txt\nexec gcc "$@"'), "-c", "a.c")
    world.write("a.c", "int a;")
    assert [launch(*line).outcome for _ in range(2)] == ["side_effect"] * 2
    assert log.read_text() == "run\n" * 2
    env = {"KERNCACHE_IGNORE_APPENDS": "/none:*/runs.txt"}
    assert [launch(*line, env=env).outcome for _ in range(2)] == ["built", "hit"]


def test_outputs_keep_the_order_of_their_times(launch):
    world = launch.world
    line = ("sh", "-c", "exec 3> last; echo 1 > first; sleep 0.02; echo 2 >&3")
    assert [launch(*line).outcome for _ in range(2)] == ["built", "hit"]
    entry = sorted(path.name for path in world.stored())
    assert entry == ["0-first", "1-last"]
    (world.dir / "last").unlink()
    assert launch(*line).outcome == "hit"
    assert (world.dir / "first").stat().st_mtime_ns <= (world.dir / "last").stat().st_mtime_ns


def test_a_hit_that_cannot_be_delivered_whole_changes_nothing_before_the_plain_run(launch):
    world = launch.world
    line = ("sh", "-c", "set -C; echo 1 > first && echo 2 >| second")
    assert launch(*line).outcome == "built"
    (world.dir / "first").unlink()
    (world.dir / "second").unlink()
    (world.dir / "second").symlink_to("target")
    assert launch(*line).outcome != "hit"
    assert (world.dir / "target").read_text() == "2\n"


def test_a_missing_output_folder_gives_the_compilers_error(launch):
    world = launch.world
    world.write("a.c", "int a;")
    (world.dir / "out").mkdir()
    line = ("gcc", "-c", "a.c", "-o", "out/a.o")
    launch(*line)
    shutil.rmtree(world.dir / "out")
    assert launch(*line, status=1).stderr == world.run(*line, status=1).stderr


def test_a_default_acl_decides_the_mode_of_a_new_file(launch):
    world = launch.world
    world.write("a.c", "int a;")
    entries = [(1, 7), (4, 7), (32, 0)]  # owner, group and others, with their rights
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry, -1) for entry in entries)
    os.setxattr(world.dir, "system.posix_acl_default", acl)
    for outcome in ("built", "hit", "hit"):
        assert launch("gcc", "-c", "a.c", umask=0o022).outcome == outcome
        assert stat.S_IMODE((world.dir / "a.o").stat().st_mode) == 0o660
