"""An entry holds what its own build wrote, whatever other processes do to the same files."""

import mmap
import os
import sys
import time
from pathlib import Path

import pytest
from harness import BUILD, KERNCACHE, finish, returning, value_of, wait_for

MEDDLING = {
    "remove": "rm out/a.s",
    "rename": "mv out/a.s out/b.s",
    "replace": "echo other > new; mv new out/a.s",
    "remove and write": "rm out/a.s; echo other > out/a.s",
    "write": "echo other > out/a.s",
    "append": "echo other >> out/a.s",
    "truncate by path": "perl -e 'truncate \"out/a.s\", 1'",
    "chmod": "chmod 755 out/a.s",
    "write through a new link": "ln out/a.s link; echo other > link; rm link",
    "remove the folder": "rm -r out",
    "replace the folder": "mv out old; mkdir out; echo other > out/a.s",
}


class Compile:
    """`gcc -S`, which waits at a gate once it has written its output."""

    def __init__(self, world):
        self.world = world
        self.output = world.dir / "out/a.s"
        self.output.parent.mkdir()
        world.write("a.c", "int a = 1;\n")
        self.expected = world.run("gcc", "-S", "a.c", "-o", "-").stdout
        self.gate = world.gate(after=True)
        self.line = (KERNCACHE, self.gate.path, "-S", "a.c", "-o", "out/a.s")

    def start(self):
        self.process = self.world.spawn(*self.line)
        self.gate.wait()

    def assert_not_stored(self):
        self.gate.open()
        finish(self.process)
        stats = self.world.stats()
        assert (stats["entries"], stats["uncached"]["output_changed"]) == (0, 1)


@pytest.mark.parametrize("existed", [False, True], ids=["new", "existing"])
@pytest.mark.parametrize("meddling", MEDDLING.values(), ids=MEDDLING)
def test_an_output_that_another_process_changed_is_not_stored(kc, meddling, existed):
    build = Compile(kc)
    if existed:
        build.output.write_text("old")
    build.start()
    kc.run("sh", "-c", meddling)
    build.assert_not_stored()


def test_a_write_through_an_older_hard_link(kc):
    build = Compile(kc)
    os.link(kc.write("elsewhere/link", "old"), build.output)
    build.start()
    kc.write("elsewhere/link", "other")
    build.assert_not_stored()


def test_a_write_through_an_older_mapping(kc):
    build = Compile(kc)
    build.output.write_text("old")
    with build.output.open("r+b") as file, mmap.mmap(file.fileno(), 3) as memory:
        build.start()
        memory[:3] = b"bad"
        build.assert_not_stored()


def test_a_reader_does_no_harm(kc):
    build = Compile(kc)
    build.start()
    with build.output.open() as file:
        assert file.read() == build.expected
        build.gate.open()
        finish(build.process)
    assert kc.stats()["entries"] == 1


def test_a_write_after_the_build_does_not_reach_the_entry(kc):
    build = Compile(kc)
    build.gate.open()
    reached = kc.pause("before-publish")
    build.start()
    with reached():
        build.output.write_text("other")
    finish(build.process)
    kc.run(*build.line, env={"KERNCACHE_REQUIRE_HIT": 1})
    assert build.output.read_text() == build.expected


@pytest.mark.parametrize("module", [False, True], ids=["command", "module"])
def test_a_changed_intermediate_file(kc, module):
    gate = kc.gate(compiler="true")
    body = f'echo "#define N 1" > {kc.dir}/n.h\n{gate.path}\ngcc "$@" && rm {kc.dir}/n.h'
    wrapper = kc.script("x-gcc", body)
    source = kc.write("a.c", returning("N", '#include "n.h"'))
    if module:
        process = kc.start_build(source, env={"CC": wrapper})
    else:
        process = kc.spawn(KERNCACHE, wrapper, "-c", source)
    gate.wait()
    wait_for((kc.dir / "n.h").exists)
    kc.write("n.h", "#define N 2\n")
    gate.open()
    finish(process)
    stats = kc.stats()
    assert (stats["entries"], stats["uncached"]["output_changed"]) == (0, 1)


@pytest.mark.parametrize("rounds", [8, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("stage", ["-c", "-S"])
def test_two_commands_that_write_one_path(kc, rounds, stage):
    kc.write("a.c", "int a = V;\n")
    output = kc.dir / "out"
    for number in range(rounds):
        lines = [("gcc", f"-DV={side}{number}", stage, "a.c", "-o", "out") for side in (1, 2)]
        for process in [kc.spawn(KERNCACHE, *line) for line in lines]:
            finish(process, status=None)
        for line in lines:
            kc.run(*line)
            expected = output.read_bytes()
            output.unlink()
            kc.cli(*line)
            assert output.read_bytes() == expected
        if number % 2:
            output.unlink()


def test_ranks_that_write_one_path_compile_once(kc):
    gate = kc.gate()
    kc.write("m.c", returning(7))
    kc.write("m.d", "old")
    line = (KERNCACHE, gate.path, "-shared", "-fPIC", "-MD", "m.c", "-o", "m.so")
    ranks = [kc.spawn(*line) for _ in range(8)]
    kc.wait_stats(waiting=8)
    gate.open()
    for rank in ranks:
        finish(rank)
        assert value_of(kc.dir / "m.so") == 7
    assert len(gate.pids()) == 1


def test_an_oversized_output_is_not_read(world):
    world.start("--max-output-size", "1M")
    wrapper = world.script("x-gcc", "echo > out; truncate -s 1T out")
    world.cli(wrapper, "-c", world.write("a.c", ""), timeout=20)
    stats = world.stats()
    assert (stats["entries"], stats["uncached"]["too_large"]) == (0, 1)
    assert (world.dir / "out").stat().st_size == 2**40


def test_the_daemon_does_not_read_an_oversized_file_of_a_group(world):
    world.start("--max-output-size", "1G")
    program = """if True:
        import kerncache
        with open("big", "wb") as file:
            file.truncate(2**31)
        with kerncache.get_or_lease("test", "key") as group:
            group.add_file("big", "big")
            group.publish()
            print(group.reason)
    """
    env = {"PYTHONPATH": BUILD / "libexec/kerncache/python"}
    assert "max-output-size" in world.run(sys.executable, "-c", program, env=env).stdout
    counts = Path(f"/proc/{world.daemon.pid}/io").read_text().split()
    assert int(counts[counts.index("rchar:") + 1]) < 2**26


def test_an_output_that_takes_many_writes_is_stored(kc):
    """As a precompiled header does. inotify's queue holds the events of about 8,000 writes."""
    source = r"""
        #include <fcntl.h>
        #include <unistd.h>
        int main(void) {
            int fd = open("out", O_WRONLY | O_CREAT | O_TRUNC, 0644);
            usleep(200000);
            for (int i = 0; i < 60000; i++)
                if (write(fd, "x", 1) != 1 || (i % 1000 == 0 && usleep(4000)))
                    return 1;
            return close(fd);
        }
    """
    kc.run("gcc", kc.write("writer.c", source), "-o", "writer")
    for _ in range(3):  # a busy host may keep the runner from the queue all the same
        (kc.dir / "out").unlink(missing_ok=True)
        said = kc.cli("./writer", env={"KERNCACHE_VERBOSE": 1}).stderr
        if "inotify" not in said:
            break
    assert said == "kerncache: writer: built\n"


def test_two_writers_that_close_at_the_same_moment(kc):
    """inotify may merge the events of the two closes into one."""
    source = r"""
        #include <fcntl.h>
        #include <time.h>
        #include <unistd.h>
        static long tick(void) {
            struct timespec now;
            clock_gettime(CLOCK_MONOTONIC, &now);
            return now.tv_nsec >> 23;
        }
        int main(int argc, char **argv) {
            int second = argc == 1, fd;
            while ((fd = open("out", second ? O_RDWR : O_RDWR | O_CREAT, 0644)) < 0
                   || (second && lseek(fd, 0, SEEK_END) < 1 && !close(fd)))
                usleep(1000);
            access("a traced call", F_OK);
            if (pwrite(fd, "x", 1, second) != 1)
                return 1;
            while (lseek(fd, 0, SEEK_END) < 2)
                usleep(100);
            for (long start = tick(); tick() == start;)
                continue;
            return close(fd);
        }
    """
    kc.run("gcc", "-O1", kc.write("writer.c", source), "-o", "writer")
    for number in range(60):
        (kc.dir / "out").unlink(missing_ok=True)
        for process in [kc.spawn(KERNCACHE, "./writer", number), kc.spawn("./writer")]:
            finish(process)
    assert kc.stats()["entries"] == 0


def test_two_builds_that_run_in_step_see_each_other(kc):
    """Each waits for the same instant to open the file, and for another to close it."""
    source = r"""
        #include <fcntl.h>
        #include <stdlib.h>
        #include <time.h>
        #include <unistd.h>
        static void wait_until(long ns) {
            struct timespec now;
            do clock_gettime(CLOCK_MONOTONIC, &now);
            while (now.tv_sec * 1000000000 + now.tv_nsec < ns);
        }
        int main(int argc, char **argv) {
            wait_until(atol(argv[1]));
            int fd = open("out", O_WRONLY | O_CREAT | O_TRUNC, 0644);
            if (write(fd, argv[2], 1) != 1)
                return 1;
            wait_until(atol(argv[1]) + 10000000);
            return close(fd);
        }
    """
    kc.run("gcc", "-O1", kc.write("writer.c", source), "-o", "writer")
    for _ in range(40):
        instant = time.monotonic_ns() + 30_000_000
        lines = [(KERNCACHE, "./writer", instant, side) for side in "ab"]
        for process in [kc.spawn(*line) for line in lines]:
            finish(process)
        for line in lines:
            (kc.dir / "out").unlink(missing_ok=True)
            if not kc.run(*line, env={"KERNCACHE_REQUIRE_HIT": 1}, status=None).returncode:
                assert (kc.dir / "out").read_text() == line[-1]
        kc.write("out", "old")
