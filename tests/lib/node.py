"""A shared node: a daemon under a service account, and users with real uids. It needs root."""

import contextlib
import json
import os
import shutil
import signal
import subprocess

import harness
from harness import accepts, as_module, finish, wait_for

# None of them has a passwd entry.
SERVICE, ALICE, BOB, MALLORY = range(61000, 61004)
WHY_NOT = None if os.geteuid() == 0 else "only root can act as other users"


def install(prefix):
    """Copies the programs to where every user can run them."""
    prefix.chmod(0o755)
    for part in ("bin", "libexec"):
        shutil.copytree(harness.BUILD / part, prefix / part, symlinks=True)
    for helper in ("restricted", "load-module"):
        if (harness.BUILD / "tests" / helper).exists():  # the benchmark does without
            shutil.copy(harness.BUILD / "tests" / helper, prefix / "bin")
    subprocess.run(["chmod", "-R", "a+rX", prefix], check=True)
    return prefix


@contextlib.contextmanager
def acting_as(uid):
    """A socket that connects or listens in here has this uid."""
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)


class User:
    """Runs commands under its uid, in a home that only it can enter."""

    def __init__(self, node, uid):
        self.world, self.uid = node.world, uid
        self.kerncache = node.prefix / "bin" / "kerncache"
        self.home = node.folder(f"home-{uid}", uid, 0o700)
        self.env = {"HOME": self.home, "TMPDIR": self.home}
        self.prefix = []  # a command that runs the others

    def write(self, name, text, mode=0o600):
        path = self.home / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        os.chown(path, self.uid, self.uid)
        path.chmod(mode)
        return path

    def spawn(self, *argv, env=None, **options):
        identity = {"user": self.uid, "group": self.uid, "extra_groups": [], "cwd": self.home}
        env = self.env | (env or {})
        return self.world.spawn(*self.prefix, *argv, env=env, **(identity | options))

    def run(self, *argv, input="", status=0, **options):
        return finish(self.spawn(*argv, stdin=subprocess.PIPE, **options), input, status)

    def cli(self, *arguments, **options):
        return self.run(self.kerncache, *arguments, **options)

    def build(self, *arguments, **options):
        return as_module(self.cli("build", "--json", *arguments, **options))

    def send(self, source, *arguments, **options):
        """Builds a sent source."""
        return self.build("-", *arguments, input=source, **options)

    def start_send(self, source, *arguments, **options):
        with self.write(f"sent-{abs(hash(source))}", source).open() as text:
            return self.spawn(
                self.kerncache, "build", "--json", "-", *arguments, stdin=text, **options
            )

    def load(self, source, *arguments, **options):
        """The outcome and the value, from a program that loads the module through the library."""
        done = self.run(self.kerncache.with_name("load-module"), source, *arguments, **options)
        outcome, value = done.stdout.split()
        return outcome, int(value)

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    def can_read(self, path):
        return self.run("cat", path, status=None, stdout=subprocess.DEVNULL).returncode == 0


class Node:
    """`tree` is a folder of root's that the sandbox shows, beside /usr and /opt."""

    def __init__(self, world, prefix):
        self.world, self.prefix = world, prefix
        world.root.chmod(0o1777)  # for the sanitizers' reports
        self.service, self.alice, self.bob, self.mallory = (
            User(self, uid) for uid in (SERVICE, ALICE, BOB, MALLORY)
        )
        self.tree = self.folder("tree")
        world.cache = self.folder("cache", SERVICE)
        world.socket = self.folder("run", SERVICE) / "socket"
        world.env["KERNCACHE_SOCKET"] = str(world.socket)
        del world.env["KERNCACHE_PAUSE_DIR"]
        self.config = world.root / "kerncached.conf"

    def folder(self, name, uid=0, mode=0o755):
        path = self.world.root / name
        path.mkdir(exist_ok=True)
        os.chown(path, uid, uid)
        path.chmod(mode)
        return path

    def provide(self, name, text, mode=0o644):
        """Writes a file of root's in the tree."""
        path = self.tree / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)
        return path

    def configure(self, **settings):
        settings = {"sandbox_trees": f"/usr, /opt, {self.tree}"} | settings
        self.config.write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))

    def launch(self, prefix=(), env=None, stdin=subprocess.DEVNULL, **settings):
        self.configure(**settings)
        world = self.world
        argv = [*prefix, self.prefix / "bin" / "kerncached", "--config", self.config]
        argv += ["--socket", world.socket, "--cache-dir", world.cache]
        with world.log.open("a") as log:
            world.daemon = self.service.spawn(*argv, env=env, stdin=stdin, stdout=log, stderr=log)

    def start(self, **options):
        self.launch(**options)
        world = self.world
        wait_for(lambda: accepts(world.socket) or world.daemon.poll() is not None, "the daemon")
        assert world.daemon.poll() is None, self.log()
        return self

    def reload(self, **settings):
        before = self.log().count("settings reloaded")
        self.configure(**settings)
        self.world.daemon.send_signal(signal.SIGHUP)
        wait_for(lambda: self.log().count("settings reloaded") > before, "the reload")

    def log(self):
        return self.world.log.read_text(errors="replace")

    def scopes(self):
        """The scope of each stored file."""
        return sorted(path.parents[1].name for path in self.world.stored())
