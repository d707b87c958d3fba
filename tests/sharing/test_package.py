"""The Debian package and the RPM, on a throwaway copy of this machine that runs a real systemd."""

import contextlib
import json
import os
import re
from pathlib import Path

import pytest
from harness import BUILD, ROOT, finish, returning, wait_for
from node import ALICE, BOB, WHY_NOT

SEVEN = returning(7, "#include <stdio.h>")

# Runs as process 1 of new namespaces. Every write goes to memory, and no unit but ours starts.
BOOT = """
mount -t tmpfs -o mode=755 tmpfs "$1"; cd "$1"; mkdir upper work root
mount -t overlay -o lowerdir=/,upperdir=upper,workdir=work overlay root; cd root
cp "$2" "package.${2##*.}"
mount -t proc proc proc; mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys; mount -t cgroup2 cgroup2 sys/fs/cgroup
for folder in dev run tmp; do mount -t tmpfs -o mode=755 tmpfs $folder; done; chmod 1777 tmp
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty dev
mkdir dev/pts dev/shm; mount -t devpts -o newinstance devpts dev/pts; ln -s pts/ptmx dev/ptmx
rm -rf usr/sbin/policy-rc.d var/lib/man-db/auto-update etc/systemd/system/* etc/dpkg/dpkg.cfg.d/*
for target in sysinit basic default; do
    printf '[Unit]\\nDefaultDependencies=no\\n' > etc/systemd/system/$target.target
done
rm -rf lib/systemd/system/*.wants lib/systemd/system-generators
printf '[Unit]\\nWants=systemd-journald.service\\n' >> etc/systemd/system/default.target
echo 0123456789abcdef0123456789abcdef > etc/machine-id
mkdir -p old; pivot_root . old; cd /; umount -l old
exec env -i container=test /lib/systemd/systemd --unit=default.target
"""


class Machine:
    def __init__(self, world, pid):
        self.world = world
        self.enter = ["nsenter", "--all", "--target", pid, "env", "-i", "PATH=/usr/sbin:/usr/bin"]

    def run(self, *argv, **options):
        return self.world.run(*self.enter, *argv, **options).stdout

    def user(self, uid):
        return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]

    def send(self, uid, source, *flags):
        command = ["kerncache", "build", "--json", "-", *flags]
        module = json.loads(self.run(*self.user(uid), *command, input=source))
        assert "T value" in self.run(*self.user(uid), "nm", "-D", module["path"])
        return module["outcome"], Path(module["path"]).parents[1].name

    def show(self, name):
        return self.run("systemctl", "show", "-P", name, "kerncache.service").strip()

    def has(self, path):
        return self.world.run(*self.enter, "test", "-e", path, status=None).returncode == 0


def remove_cgroup(top):
    def gone():
        with contextlib.suppress(OSError):
            for folder, _, _ in os.walk(top, topdown=False):
                os.rmdir(folder)
        return not top.exists()

    wait_for(gone, "the machine's cgroup to empty")


@pytest.fixture
def package(request, world):
    """The .deb, unless a test asks for "rpm"."""
    if getattr(request, "param", "deb") == "rpm":
        built = world.run(ROOT / "scripts/rpm", world.dir, env=os.environ, timeout=1200)
        return Path(built.stdout.strip())
    world.run("cpack", "-B", world.dir, cwd=BUILD, env={"PATH": os.environ["PATH"]}, timeout=300)
    (made,) = world.dir.glob("kerncache_*.deb")
    return made


@pytest.fixture
def machine(world, package):
    if WHY_NOT:
        pytest.skip(WHY_NOT)
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    hierarchy = next(mount[1] for mount in mounts if mount[2] == "cgroup2")
    own = Path("/proc/self/cgroup").read_text().partition("0::/")[2].strip()
    cgroup = Path(hierarchy, own, world.root.name)
    cgroup.mkdir()
    world.cleanup.callback(remove_cgroup, cgroup)

    enter = ["sh", "-ec", 'echo $$ > "$0/cgroup.procs"; exec "$@"', cgroup]
    apart = ["unshare", "--mount", "--pid", "--net", "--ipc", "--uts", "--cgroup", "--kill-child"]
    boot = ["sh", "-ec", BOOT, "sh", world.tmp, package]
    outer = world.spawn(*enter, *apart, *boot, env={"PATH": "/usr/sbin:/usr/bin"})

    def booted():
        assert outer.poll() is None, finish(outer, status=None).stderr
        pid = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip()
        return (
            pid
            and Path(f"/proc/{pid}/root/run/systemd/journal/stdout").exists()
            and Path(f"/proc/{pid}/comm").read_text() == "systemd\n"
            and pid
        )

    made = Machine(world, wait_for(booted, "systemd"))
    made.run("systemctl", "is-system-running", "--wait", status=None)
    made.run("umount", "-l", "/proc/sys")  # it kept systemd from tuning the real machine
    yield made
    print(made.run("journalctl", "--no-pager", "-n", "40", status=None))


@pytest.mark.slow
def test_the_user_units_serve_their_user(machine):
    machine.run("dpkg", "-i", "/package.deb")
    machine.run("systemctl", "stop", "kerncache.socket")
    machine.run("useradd", "--uid", ALICE, "--create-home", "alice")
    machine.run("install", "-d", "-o", "alice", "-m", "700", "/run/alice")
    session = "XDG_RUNTIME_DIR=/run/alice"
    manager = ["systemd-run", "--uid=alice", "-pDelegate=yes", "-pType=notify", f"-E{session}"]
    machine.run(*manager, "/lib/systemd/systemd", "--user")
    alice = [*machine.user(ALICE), "env", session, "HOME=/home/alice"]
    machine.run(*alice, "systemctl", "--user", "enable", "--now", "kerncache.socket")
    path = machine.run(*alice, "kerncache", "build", "-", input=SEVEN)
    assert path.startswith("/home/alice/.cache/kerncache-service/store/own/")


def test_the_package_installs_serves_upgrades_and_goes(machine):
    config, profile = "/etc/kerncache/kerncached.conf", "/etc/apparmor.d/kerncached"
    machine.run("dpkg", "-i", "/package.deb")
    assert machine.run("systemctl", "is-enabled", "kerncache.socket") == "enabled\n"
    assert machine.show("ActiveState") == "inactive"
    assert machine.has(machine.show("Documentation").removeprefix("file:"))
    machine.run("rm", "/usr/bin/kill")  # it is procps's

    # The hardening leaves tracing and the sandbox working.
    assert [machine.send(uid, SEVEN) for uid in (ALICE, BOB)] == [
        ("built", "node"),
        ("hit", "node"),
    ]
    assert machine.run("stat", "-c", "%U", f"/proc/{machine.show('MainPID')}") == "kerncache\n"
    assert machine.send(ALICE, SEVEN, "--", "-I/tmp") == ("built", f"user-{ALICE}")
    machine.run("kerncache", "stop", status=1)

    machine.run("sh", "-c", f"echo 'trusted-publishers = {ALICE}' >> {config}")
    machine.run("systemctl", "reload", "kerncache.service")
    journal = ["journalctl", "-t", "kerncached", "CODE_FUNC=use_reloaded"]
    wait_for(lambda: "settings reloaded" in machine.run(*journal), "the reload")
    assert machine.send(BOB, SEVEN, "--", "-I/tmp")[0] == "hit"

    before = machine.show("MainPID")
    assert not machine.has(profile)
    machine.run("install", "-D", "/dev/null", "/etc/apparmor.d/abi/4.0")  # as on Ubuntu 24.04
    machine.run("dpkg", "-i", "/package.deb")
    assert "profile kerncached " in machine.run("cat", profile)
    assert machine.show("MainPID") not in (before, "0")
    assert machine.send(BOB, SEVEN, "--", "-I/tmp")[0] == "hit"  # the cache and the setting stayed

    machine.run("systemctl", "stop", "kerncache.service")
    machine.run("systemctl", "enable", "--now", "kerncache-tenant@red.socket")
    tenant = "KERNCACHE_SOCKET=/run/kerncache-tenants/red/socket"
    machine.run("env", tenant, "kerncache", "build", "-", "--", "-I/var", input=SEVEN)
    assert machine.has("/var/cache/kerncache/store/tenant-red-0")
    machine.run(*machine.user(BOB), "env", tenant, "kerncache", "stats", status=1)

    machine.run("systemctl", "set-environment", "KERNCACHE_TRACER=ptrace")
    machine.run("systemctl", "restart", "kerncache.service")
    assert machine.send(ALICE, returning(8)) == ("built", "node")

    machine.run("dpkg", "--remove", "kerncache")
    assert not any(map(machine.has, ["/usr/bin/kerncached", "/run/kerncache/socket"]))
    machine.run("pgrep", "kerncached", status=1)
    machine.run("test", "-L", profile, status=1)
    assert all(map(machine.has, [config, "/var/cache/kerncache/store/node"]))
    machine.run("dpkg", "--purge", "kerncache")
    assert not any(map(machine.has, ["/etc/kerncache", "/var/cache/kerncache"]))
    assert machine.run("find", "/etc/systemd", "-name", "kerncache*") == ""


@pytest.mark.slow
def test_lintian_finds_no_error(world, package):
    done = world.run("lintian", "--fail-on", "error", package, timeout=600, status=None)
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("package", ["rpm"], indirect=True)
def test_the_rpm_installs_serves_upgrades_and_goes(machine):
    needs = machine.run("rpm", "--query", "--requires", "--package", "/package.rpm")
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))) <= 28
    assert max(map(int, re.findall(r"LIBSYSTEMD_(\d+)", needs))) <= 239
    assert not re.search("curl|sqlite|libuv|python", needs)

    config = "/etc/kerncache/kerncached.conf"
    rpm = ["rpm", "--force-debian", "--nodeps"]  # rpm does not know what dpkg has installed
    machine.run(*rpm, "--install", "/package.rpm")
    assert machine.run("systemctl", "is-enabled", "kerncache.socket") == "enabled\n"
    assert [machine.send(uid, SEVEN) for uid in (ALICE, BOB)] == [
        ("built", "node"),
        ("hit", "node"),
    ]

    machine.run("sh", "-c", f"echo 'jobs = 3' >> {config}")
    before = machine.show("MainPID")
    machine.run(*rpm, "--reinstall", "/package.rpm")
    assert machine.show("MainPID") not in (before, "0")
    assert json.loads(machine.run("kerncache", "stats", "--json"))["workers"] == 3
    assert machine.send(BOB, SEVEN)[0] == "hit"

    machine.run("systemctl", "enable", "kerncache-tenant@red.socket")
    machine.run(*rpm, "--erase", "kerncache")
    assert not any(map(machine.has, ["/usr/bin/kerncached", "/run/kerncache/socket"]))
    machine.run("pgrep", "kerncached", status=1)
    assert machine.run("find", "/etc/systemd", "-name", "kerncache*") == ""
    assert machine.has(f"{config}.rpmsave")
