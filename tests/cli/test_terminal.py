"""top, and the lines that show progress, on a terminal."""

import fcntl
import json
import os
import re
import select
import signal
import struct
import termios

import pytest
from harness import KERNCACHE, finish, returning, wait_for

ENTER, LEAVE = "\033[?1049h", "\033[?1049l"


class Terminal:
    def __init__(self, world):
        self.world, self.unread = world, b""
        self.ours, self.theirs = os.openpty()
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("4H", 16, 70, 0, 0))

    def start(self, *arguments):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        return self.world.spawn(KERNCACHE, *arguments, **streams)

    def until(self, text):
        """Returns what came before the text."""

        def arrived():
            if select.select([self.ours], [], [], 0)[0]:
                self.unread += os.read(self.ours, 65536)
            return text.encode() in self.unread

        wait_for(arrived, repr(text))
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def echoes(self):
        return bool(termios.tcgetattr(self.theirs)[3] & termios.ECHO)


@pytest.fixture
def terminal(world):
    made = Terminal(world)
    yield made
    os.close(made.ours)
    os.close(made.theirs)


def test_top_follows_the_daemon_and_fits_the_screen(kc, terminal):
    top = terminal.start("top", "--interval", "50ms")
    terminal.until("No build is running")
    assert not terminal.echoes()
    gate = kc.gate()
    kc.write("a.c", returning(1))
    kc.start_build("--compiler", gate.path, "--name", "n" * 100, "a.c")
    terminal.until("nnn...")
    terminal.until("\033[1;1H\033[K")
    rows = re.split(r"\033\[\d+;1H\033\[K", terminal.until("\033[1;1H"))
    assert (len(rows), max(map(len, rows))) == (16, 70)
    kc.stop()
    terminal.until("no daemon")
    kc.start()
    terminal.until(f"pid {kc.daemon.pid}")
    os.write(terminal.ours, b"q")
    terminal.until(LEAVE)
    finish(top)
    assert terminal.echoes()


def test_an_interrupted_top_gives_the_terminal_back(kc, terminal):
    top = terminal.start("top")
    terminal.until(ENTER)
    top.terminate()
    terminal.until(LEAVE)
    finish(top, status=-signal.SIGTERM)
    assert terminal.echoes()


def test_top_prints_plainly_into_a_pipe(kc, add):
    add("a")
    text = kc.cli("top").stdout
    assert text.count("Requests  1,") == 1 and "\033" not in text
    lines = kc.cli("top", "--json", "--count", "2", "--interval", "50ms").stdout.splitlines()
    first, second = map(json.loads, lines)
    assert second["time_ms"] > first["time_ms"]
    assert (first["stats"]["builds"], first["jobs"], len(first["misses"])) == (1, [], 1)


def test_a_long_wait_and_verify_show_progress_only_on_a_terminal(kc, terminal):
    gate = kc.gate()
    kc.write("a.c", returning(1))
    first = kc.start_build("--compiler", gate.path, "a.c")
    gate.wait()
    second = terminal.start("build", "--compiler", gate.path, "a.c")
    terminal.until(f"waiting for the same build in process {first.pid}")
    gate.open()
    terminal.until("\r\033[K/")
    finish(second)
    assert finish(first).stderr == ""

    finish(terminal.start("verify"))
    terminal.until("verifying 1 of 1 entry")
    terminal.until("\r\033[KVerified 1 entry")
    assert kc.cli("verify").stderr == ""


@pytest.mark.parametrize(
    "odd", [b"\xff", b"\x9b", b"\xe2\x80", "\u202e".encode(), "\u2067".encode()]
)
def test_a_required_hit_names_an_odd_file_in_plain_text(kc, odd):
    name = os.fsdecode("é".encode() + odd + b".c")
    kc.write(name, "int a;")
    done = kc.cli("gcc", "-c", name, env={"KERNCACHE_REQUIRE_HIT": 1}, status=1)
    assert "é" + "".join(f"\\x{byte:02x}" for byte in odd) + ".c" in done.stderr
