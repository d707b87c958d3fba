"""Entries with the mark of a release's fault still open, and are not served."""

import fcntl
import json

from harness import World, finish
from releases import CURRENT
from servers import Redis

SOUND = [
    ("gcc", "-fsyntax-only", "a.c"),
    ("gcc", "-E", "a.c"),
    ("gcc", "-MM", "a.c"),
    ("gcc", "-c", "a.c", "-o", "/dev/null"),
    ("gcc", "-c", "a.c", "-fstack-usage", "-MD", "-o", "sound.o"),
    ("gcc", "-c", "-MD", "b.s"),
]
# A compile's arguments, the file that another process changes, and what it leaves there.
FAULTY = [
    (("-c", "a.c", "-o", "named.o"), "named.o", None),
    (("-c", "a.c", "-MD"), "a.o", None),
    (("-c", "a.c", "-MD", "-o", "dep.o"), "dep.d", None),
    (("-S", "a.c"), "a.s", b""),
]


def prepare(world):
    """Returns a compiler, at the same relative path in every world."""
    world.write("a.c", "int a;\n")
    world.write("b.s", ".data\n")
    lock = world.write("gate.lock", "").open()
    world.cleanup.callback(lock.close)
    world.script("x-gcc", 'gcc "$@" || exit\necho done >&2\nexec flock -s gate.lock true')
    return lock


def store_faulty(world, faults):
    """Uses the client that `world` has."""
    lock = prepare(world)
    for arguments, name, content in faults:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = world.spawn(world.kerncache, "./x-gcc", *arguments)
        assert process.stderr.readline() == "done\n"
        if content is None:
            (world.dir / name).unlink()
        else:
            world.write(name, content)
        fcntl.flock(lock, fcntl.LOCK_UN)
        finish(process)


def fill(world, release, *flags):
    release.serve(world, *flags)
    release.use(world)
    store_faulty(world, FAULTY)
    for line in SOUND:
        world.cli(*line)
    assert world.stats()["entries"] == len(FAULTY) + len(SOUND)


def assert_only_sound_ones_hit(world, client, faults=FAULTY):
    prepare(world)
    client.use(world)
    warm = {"KERNCACHE_REQUIRE_HIT": 1}
    for line in SOUND:
        world.cli(*line, env=warm)
    for arguments, name, _ in faults:
        world.cli("./x-gcc", *arguments, env=warm, status=1)
        world.cli("./x-gcc", *arguments)
        (world.dir / name).unlink()
        world.cli("./x-gcc", *arguments, env=warm)
        assert (world.dir / name).read_bytes().strip(b"\0")


def test_in_the_store(world, release, mixed):
    client, daemon = mixed
    fill(world, release)
    world.stop()
    daemon.serve(world)
    CURRENT.use(world)
    entries = json.loads(world.cli("ls", "--json").stdout)
    assert len(entries) == len(FAULTY) + len(SOUND)
    for entry in entries:
        world.cli("show", entry["key"])
    world.cli("verify")
    assert_only_sound_ones_hit(world, client)


def test_an_unfinished_object(world, release):
    fault = [(("-c", "a.c", "-o", "zeros.o"), "zeros.o", bytes(100))]
    fill(world, release)
    store_faulty(world, fault)
    world.stop()
    CURRENT.serve(world)
    assert_only_sound_ones_hit(world, CURRENT, fault)


def test_the_releases_client_cannot_store_one(world, release):
    CURRENT.serve(world)
    release.use(world)
    store_faulty(world, FAULTY)
    assert world.stats()["entries"] == 0


def test_in_a_bundle(world, release):
    with World() as old_node:
        fill(old_node, release)
        old_node.cli("export", world.dir / "bundle")
    CURRENT.serve(world)
    report = json.loads(world.cli("import", "--json", "bundle").stdout)
    assert report["entries"] == len(FAULTY) + len(SOUND)
    world.cli("export", "again")
    assert_only_sound_ones_hit(world, release)


def test_in_a_remote_store(world, release):
    redis = world.cleanup.enter_context(Redis())
    world.cli("keygen", "key")
    flags = ["--remote", redis.url, "--remote-scopes", "own=team", "--remote-timeout", "20s"]
    flags += ["--signing-key", world.dir / "key"]
    with World() as old_node:
        fill(old_node, release, *flags)
        old_node.wait_stats(remote_uploads=len(FAULTY) + len(SOUND))
    CURRENT.serve(world, *flags)
    assert_only_sound_ones_hit(world, release)
    assert world.stats()["remote_hits"] == len(SOUND)
    world.stop()
