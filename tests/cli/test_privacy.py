"""No command shows or touches what is another user's. The users are two tenants' listeners."""

import os
import struct

import pytest
from harness import built, returning
from wire import Raw

SERVICE_UID = 40123


@pytest.fixture
def users(world):
    """The options that run a command as either user."""
    sockets = {name: world.root / name for name in ("ann", "bob")}
    account = {}
    if os.geteuid() == 0:  # a daemon of root's serves no one else
        os.chown(world.root, SERVICE_UID, SERVICE_UID)
        account = {"user": SERVICE_UID, "group": SERVICE_UID}
    listeners = ",".join(f"{name}={path}" for name, path in sockets.items())
    world.start("--listeners", listeners, "--sandbox", "no", **account)
    return [{"env": {"KERNCACHE_SOCKET": path}} for path in sockets.values()]


def test_entries_and_misses_stay_with_their_user(world, users, ask, add):
    ann, bob = users
    key = add("a", "-DSECRET", **ann)["key"]
    assert ask("ls", **bob) == ask("why", **bob) == ask("why", key, **bob) == []
    for command in ("ls", "show", "rm", "pin", "unpin", "verify"):
        assert "no entry has a key" in world.cli(command, key[:1], status=1, **bob).stderr
    assert ask("rm", "--all", **bob)["entries"] == ask("verify", **bob)["entries"] == 0
    assert "administrator" in world.cli("gc", status=1, **bob).stderr
    add("a", **bob)
    assert [miss["cause"] for miss in ask("why", **bob)] == ["no entry has this label"]
    assert [entry["key"] for entry in ask("ls", **ann)] == [key]


def test_knowing_an_entrys_id_gives_nothing(world, users, ask, add):
    ann, bob = users
    add("a", **ann)
    (entry,) = ask("ls", **ann)
    packed = struct.pack("<Q", int(entry["id"], 16))

    def call(user, method, body):
        world.socket = user["env"]["KERNCACHE_SOCKET"]
        escaped = "".join(f"\\{byte:03o}" for byte in body)
        return Raw(world).ask(f'call {{ method: "{method}" body: "{escaped}" }}')

    remove = b"\x08\x01\x11" + packed
    assert "a.so" in call(ann, "show", b"\x09" + packed)
    assert call(bob, "show", b"\x09" + packed).split() == ["reply", "{", "}"]
    call(bob, "change", remove)
    assert len(ask("ls", **ann)) == 1
    call(ann, "change", remove)
    assert ask("ls", **ann) == []


def test_jobs_stay_with_their_user(world, users, ask):
    ann, bob = users
    gate = world.gate()
    world.write("a.c", returning(1))
    build = world.start_build("--compiler", gate.path, "a.c", **ann)
    gate.wait()
    (job,) = ask("jobs", **ann)
    assert job["site"] == "client"
    assert ask("jobs", **bob) == []
    assert "no job" in world.cli("jobs", "--cancel", job["id"], status=1, **bob).stderr
    gate.open()
    assert built(build).outcome == "built"
