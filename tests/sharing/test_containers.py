"""Clients in real namespaces, with nothing of the host's but the socket."""

import pytest
from harness import returning
from node import ALICE, BOB

SEVEN = returning(7, "#include <stdio.h>")


def contain(node, user, *more, home="--bind", socket=None):
    """Its own root, /tmp and PID and user namespaces. Its uid has no passwd entry."""
    mounts = ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", home, user.home, "/home/user"]
    for path in ("/usr", "/etc/alternatives", "/etc/ld.so.cache"):
        mounts += ["--ro-bind", path, path]
    for name in ("bin", "lib", "lib64"):
        mounts += ["--symlink", f"usr/{name}", f"/{name}"]
    mounts += ["--ro-bind", node.prefix, node.prefix]
    mounts += ["--bind", socket or node.world.socket, "/kerncache.socket"]
    user.prefix = [
        "bwrap",
        "--unshare-all",
        "--die-with-parent",
        *mounts,
        "--chdir",
        "/home/user",
        *more,
    ]
    user.env = {"HOME": "/home/user", "TMPDIR": None, "KERNCACHE_SOCKET": "/kerncache.socket"}
    return user


@pytest.mark.parametrize(
    ("identity", "home"),
    [([], "--bind"), (["--uid", "0"], "--bind"), (["--uid", "4242"], "--ro-bind")],
    ids=["plain", "root", "read-only home"],
)
def test_a_container_builds_hits_and_loads(node, identity, home):
    alice = contain(node, node.alice, *identity, home=home)
    assert [alice.load(SEVEN) for _ in range(2)] == [("built", 7), ("hit", 7)]
    assert node.scopes() == [f"user-{ALICE}"]
    assert "administrator" in alice.cli("stop", status=1).stderr


def test_the_printed_path_is_good_inside_the_container(node):
    alice = contain(node, node.alice, home="--ro-bind")
    script = 'echo "$1" | "$0" build - > /tmp/path && nm -D "$(cat /tmp/path)"'
    assert "T value" in alice.run("sh", "-c", script, alice.kerncache, SEVEN).stdout


def test_a_container_with_the_hosts_toolchain_takes_the_nodes_entries(node):
    assert node.alice.load(SEVEN) == ("built", 7)
    same = [
        word
        for name in ("ld.so.conf", "ld.so.conf.d", "locale.alias")
        for word in ("--ro-bind-try", f"/etc/{name}", f"/etc/{name}")
    ]
    assert contain(node, node.bob, *same).load(SEVEN) == ("hit", 7)


def test_different_compilers_at_one_path_never_share_a_result(node):
    compilers = [
        node.provide(f"cc{n}", f'#!/bin/sh\nexec gcc -DN={n} "$@"\n', 0o755) for n in range(3)
    ]
    env = {"CC": compilers[0]}
    assert node.bob.load(returning("N"), env=env) == ("built", 0)
    for outcome in ("built", "hit"):
        for n in (1, 2):
            alice = contain(node, node.alice, "--ro-bind", compilers[n], compilers[0])
            assert alice.load(returning("N"), env=env) == (outcome, n)


def test_a_mount_over_the_hosts_compiler_is_noticed(node):
    """The root is the host's, so the daemon builds first, and the client rejects that."""
    host, own = (
        node.provide(f"cc{n}", f'#!/bin/sh\nexec gcc -DN={n} "$@"\n', 0o755) for n in (1, 2)
    )
    as_user(node.bob, f"mount --bind {own} {host}")
    assert node.bob.load(returning("N"), env={"CC": host}, user=0) == ("built", 2)
    assert node.scopes() == ["node", f"user-{BOB}"]


def as_user(user, mounts):
    """For commands started as root, which makes the mounts in a namespace of their own."""
    drop = f"setpriv --reuid {user.uid} --regid {user.uid} --clear-groups"
    user.prefix = ["unshare", "--mount", "sh", "-ec", f'{mounts}\nexec {drop} "$@"', "sh"]


def test_a_module_loads_with_the_store_home_and_tmp_noexec(node):
    folders = (node.world.cache, node.alice.home)  # her TMPDIR too
    as_user(node.alice, "\n".join(f"mount --bind -o noexec {f} {f}" for f in folders))
    assert [node.alice.load(SEVEN, user=0) for _ in range(2)] == [("built", 7), ("hit", 7)]


@pytest.mark.parametrize("home", [None, "/"])
def test_a_user_without_a_home_or_a_name_builds_and_hits(node, home):
    node.alice.env["HOME"] = home
    source = node.alice.write("m.c", SEVEN)
    assert [node.alice.build(source).outcome for _ in range(2)] == ["built", "hit"]


def test_where_user_namespaces_are_forbidden_clients_build_under_leases(idle):
    node = idle.start(prefix=[idle.prefix / "bin" / "restricted", "no-userns"])
    assert [user.load(SEVEN) for user in (node.alice, node.bob)] == [("built", 7)] * 2
    assert node.service.json("stats")["leases"] == 2
    assert "no sandbox, so each user builds for itself: bwrap: " in node.log()
    assert "bwrap: " in node.alice.cli("doctor", status=None).stdout
