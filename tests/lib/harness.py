"""Runs the real daemon, CLI and compilers in a scratch folder."""

import contextlib
import ctypes
import fcntl
import functools
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KERNCACHE_BUILD", ROOT / "build")).resolve()
KERNCACHE = BUILD / "bin" / "kerncache"
KERNCACHED = BUILD / "bin" / "kerncached"
NVCC = shutil.which("nvcc")
PATIENCE = 60
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


@functools.cache
def cuda_toolkit():
    """The real folder of NVCC's toolkit. NVCC itself may be a script that lies elsewhere."""
    plan = subprocess.run(
        [NVCC, "--dryrun", "-E", "-x", "cu", os.devnull], capture_output=True, text=True, check=True
    )
    return Path(re.search(r"^#\$ _HERE_=(.*)", plan.stderr, re.MULTILINE)[1]).resolve().parent


def machine_environment():
    """For a job on a GPU, whose driver and toolkit the machine may name in any variable.

    Python may write bytecode, as after a normal installation.
    """
    worlds_own = ("KERNCACHE_", "HOME", "TMPDIR", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.startswith(worlds_own)}


def wait_for(condition, what="the condition", timeout=PATIENCE):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return value


def value_of(path, function="value"):
    """Loads a private copy of a module, and calls `int value(void)`."""
    with tempfile.TemporaryDirectory() as folder:
        return getattr(ctypes.CDLL(shutil.copy(path, Path(folder) / "module.so")), function)()


def returning(expression, before=""):
    """C source whose `value()` returns the expression."""
    return f"{before}\nint value(void) {{ return {expression}; }}\n"


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def accepts(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


class Module(dict):
    """What `build --json` printed."""

    outcome = property(lambda self: self["outcome"])
    path = property(lambda self: Path(self["path"]))
    value = property(lambda self: value_of(self["path"]))
    stderr = ""


class Gate:
    """A compiler that waits while the gate is shut, and logs each run's pid."""

    def __init__(self, world, name, compiler, after):
        self.log = world.write(f"{name}.log", "")
        self.lock = world.write(f"{name}.lock", "").open()
        wait = f'echo $$ >> "{self.log}"\nflock -s "{self.lock.name}" true'
        body = f'{compiler} "$@" || exit\n{wait}' if after else f'{wait}\nexec {compiler} "$@"'
        self.path = world.script(name, body)
        self.shut()

    def shut(self):
        fcntl.flock(self.lock, fcntl.LOCK_EX)

    def open(self):
        fcntl.flock(self.lock, fcntl.LOCK_UN)

    def pids(self):
        return [int(line) for line in self.log.read_text().split()]

    def wait(self, runs=1):
        wait_for(lambda: len(self.pids()) >= runs, f"{runs} compilers to reach the gate")


class World:
    """`dir` is the working folder of every command, and `env` its whole environment."""

    def __init__(self):
        # A socket's path is short, so this is not below pytest's tmp_path.
        self.root = Path(tempfile.mkdtemp(prefix="kc-")).resolve()
        self.root.chmod(0o755)
        self.dir, self.home, self.tmp = (self.root / name for name in ("work", "home", "tmp"))
        for folder in (self.dir, self.home, self.tmp):
            folder.mkdir()
        self.cache, self.socket = self.root / "cache", self.root / "socket"
        self.log, self.pauses = self.root / "daemon.log", self.root / "pauses"
        self.pauses.mkdir()
        self.node_dir = self.root / "node-folders"
        self.node_dir.mkdir()
        self.node_dir.chmod(0o1777)
        reports = f"log_path={self.root}/sanitizer"
        self.env = {
            "PATH": f"{Path(NVCC).parent}:{SYSTEM_PATH}" if NVCC else SYSTEM_PATH,
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "LANG": "C.UTF-8",
            "KERNCACHE_SOCKET": str(self.socket),
            "KERNCACHE_NODE_DIR": str(self.node_dir),
            "KERNCACHE_IGNORE_APPENDS": "*.log",  # in which wrappers count their runs
            "KERNCACHE_PAUSE_DIR": str(self.pauses),
            "ASAN_OPTIONS": f"{reports}:verify_asan_link_order=0",
            "UBSAN_OPTIONS": f"{reports}:print_stacktrace=1",
            "TSAN_OPTIONS": reports,
        }
        self.kerncache, self.kerncached = KERNCACHE, KERNCACHED
        self.daemon = None
        self.processes = []
        self.cleanup = contextlib.ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            for process in self.processes:
                if process is not self.daemon:
                    process.kill()
                    process.wait()
            if self.daemon and self.daemon.poll() is None:
                self.stop()
            assert not self.reports(), self.reports()
        finally:
            if self.daemon:
                self.daemon.kill()
                print(self.log.read_text(errors="replace")[-4000:], end="")
            self.cleanup.close()
            shutil.rmtree(self.root, ignore_errors=True)

    def write(self, name, text):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def script(self, name, body):
        path = self.write(name, f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def gate(self, name="gated-cc", compiler="gcc", after=False):
        """With `after`, it waits once the compiler has read its inputs."""
        gate = Gate(self, name, compiler, after)
        self.cleanup.callback(gate.lock.close)
        return gate

    def spawn(self, *argv, env=None, **options):
        """In `env`, None removes a variable."""
        merged = {k: str(v) for k, v in (self.env | (env or {})).items() if v is not None}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        defaults = {"cwd": self.dir, "text": True, **pipes}
        process = subprocess.Popen([str(a) for a in argv], env=merged, **(defaults | options))
        self.processes = [p for p in self.processes if p.returncode is None] + [process]
        return process

    def run(self, *argv, input=None, status=0, timeout=PATIENCE, **options):
        """Asserts the exit status, unless that is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        return finish(self.spawn(*argv, **options), input, status, timeout)

    def cli(self, *arguments, **options):
        return self.run(self.kerncache, *arguments, **options)

    def build(self, *arguments, **options):
        return as_module(self.cli("build", "--json", *arguments, **options))

    def start_build(self, *arguments, **options):
        """Pass the process to built() or finish()."""
        return self.spawn(self.kerncache, "build", "--json", *arguments, **options)

    def stats(self, **options):
        return json.loads(self.cli("stats", "--json", **options).stdout)

    def report(self, *arguments, **options):
        return json.loads(self.cli("report", "--json", *arguments, **options).stdout)

    def wait_stats(self, **expected):
        wait_for(lambda: expected.items() <= self.stats().items(), expected)

    def start(self, *flags, prefix=(), **options):
        """Starts a daemon, and waits until it listens. `prefix` is a command that runs it."""
        places = ["--socket", self.socket, "--cache-dir", self.cache]
        argv = [*prefix, self.kerncached, *places, *flags]
        with self.log.open("a") as log:
            self.daemon = self.spawn(*argv, stdout=log, stderr=log, **options)
        wait_for(lambda: accepts(self.socket) or self.daemon.poll() is not None, "the daemon")
        assert self.daemon.poll() is None, self.log.read_text()

    def stop(self):
        self.daemon.send_signal(signal.SIGTERM)
        assert self.daemon.wait(PATIENCE) == 0, self.reports() or self.log.read_text()

    def reports(self):
        """What the sanitizers have found."""
        text = "\n".join(path.read_text() for path in self.root.glob("sanitizer.*"))
        # LeakSanitizer says this if a test kills the process during its check at exit.
        return re.sub(r"==\d+==Unable to get registers from thread \d+\.\n", "", text).strip()

    def crash(self):
        self.daemon.kill()
        self.daemon.wait()

    def restart(self, *flags, **options):
        self.stop()
        self.start(*flags, **options)

    def on_demand(self):
        """From here on, clients start their own daemon."""
        del self.env["KERNCACHE_SOCKET"]
        self.cache = self.home / ".cache" / "kerncache"
        self.cleanup.callback(self.cli, "stop", status=None)

    def pause(self, point):
        """Returns a function that waits until the daemon is at the point, and gives a file whose
        close() lets it go on."""
        fifo = self.pauses / point
        os.mkfifo(fifo)

        def try_open():
            with contextlib.suppress(OSError):
                return os.fdopen(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK), "w")

        def reached():
            held = wait_for(try_open, point)
            fifo.unlink()
            return held

        return reached

    def stored(self):
        """The files in the store."""
        walk = os.walk(self.cache / "store")
        return sorted(Path(folder, name) for folder, _, names in walk for name in names)


def finish(process, input=None, status=0, timeout=PATIENCE):
    stdout, stderr = process.communicate(input, timeout)
    assert status is None or process.returncode == status, stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def as_module(done):
    module = Module(json.loads(done.stdout))
    module.stderr = done.stderr
    return module


def built(process):
    return as_module(finish(process))
