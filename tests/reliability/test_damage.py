"""Damage to the store, the index or the disk costs a rebuild and no more."""

import contextlib
import os
import resource
import shutil
import sqlite3

import pytest
from folders import SmallDisk, needs_root
from harness import BUILD, KERNCACHED, World, accepts, returning, wait_for
from wire import Raw


@pytest.fixture(autouse=True)
def source(world):
    world.write("a.c", returning(7))


def alter(path):
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(before.st_size // 2)
        file.write(b"damage")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGE = {
    "truncated": lambda path: os.truncate(path, 4096),
    "emptied": lambda path: os.truncate(path, 0),
    "altered": alter,
    "deleted": os.unlink,
    "folder deleted": lambda path: shutil.rmtree(path.parent),
}


def outcomes(world, count=2):
    modules = [world.build("a.c") for _ in range(count)]
    assert {module.value for module in modules} == {7}
    return [module.outcome for module in modules]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_output_is_rebuilt_once(kc, damage):
    assert outcomes(kc, 3) == ["built", "hit", "hit"]
    (path,) = kc.stored()
    path.chmod(0o755)
    DAMAGE[damage](path)
    assert outcomes(kc) == ["built", "hit"]
    assert kc.stats()["entries"] == 1


def index_of(world):
    return world.cache / "private" / "index.db"


def edit_index(world, sql):
    with contextlib.closing(sqlite3.connect(index_of(world), isolation_level=None)) as index:
        index.execute(sql)


@pytest.mark.parametrize("start", [0, 100, 8192])
def test_a_corrupt_index_is_set_aside(kc, start):
    kc.build("a.c")
    kc.stop()
    data = index_of(kc).read_bytes()
    index_of(kc).write_bytes(data[:start] + b"\xa5" * (len(data) - start))
    kc.start()
    assert outcomes(kc) == ["built", "hit"]
    assert "set aside" in kc.log.read_text() and index_of(kc).with_suffix(".db.corrupt").exists()
    wait_for(lambda: len(kc.stored()) == 1, "the lost entry's folder to go")


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE parts SET data = x''",
        "UPDATE bodies SET parts = x''",
        "UPDATE bodies SET entry = x'ff'",
    ],
)
def test_a_damaged_row_is_not_believed(kc, sql):
    kc.build("a.c")
    kc.stop()
    edit_index(kc, sql)
    kc.start()
    assert outcomes(kc) == ["built", "hit"]
    kc.restart()
    assert outcomes(kc, 1) == ["hit"]


def test_an_index_from_a_newer_release_is_refused_untouched(kc):
    kc.build("a.c")
    kc.stop()
    edit_index(kc, "PRAGMA user_version = 99")
    before = index_of(kc).read_bytes(), kc.stored()
    done = kc.run(KERNCACHED, "--socket", kc.socket, "--cache-dir", kc.cache, status=1)
    assert "version 99, from a newer kerncache" in done.stderr
    assert (index_of(kc).read_bytes(), kc.stored()) == before


@pytest.mark.parametrize("whole", [False, True], ids=["emptied", "removed"])
def test_the_folder_is_cleared_under_a_running_daemon(kc, whole):
    kc.build("a.c")
    kc.run("rm", "-rf", *([kc.cache] if whole else kc.cache.iterdir()), status=None)
    assert outcomes(kc) == ["built", "hit"] and kc.stats()["entries"] == 1
    kc.restart()
    assert outcomes(kc, 1) == ["hit"]


def test_an_on_demand_daemon_gets_its_socket_back(world):
    world.on_demand()
    pid = world.stats()["pid"]
    world.run("rm", "-rf", *world.cache.iterdir(), status=None)
    assert outcomes(world) == ["built", "hit"] and world.stats()["pid"] == pid


@needs_root
@pytest.mark.parametrize(
    ("options", "fill"),
    [
        ("size=12m", 'cat /dev/zero >> "$1/filler"'),
        ("nr_inodes=40", 'for i in $(seq 40); do touch "$1/filler$i"; done'),
    ],
    ids=["bytes", "inodes"],
)
def test_a_full_disk(world, options, fill):
    disk = SmallDisk(world, world.cache, options, "--min-free", 0)
    world.build("-", input=returning(1))
    disk.run(fill)
    world.build("-", input=returning(2))  # may use up the reserve
    disk.run(fill)
    entries = world.stats()["entries"]
    module = world.build("a.c")
    assert (module.outcome, module.value) == ("uncached", 7)
    assert "No space left on device" in module["reason"]
    assert world.build("-", input=returning(1)).outcome == "hit"
    assert world.stats()["entries"] == entries
    disk.run('rm "$1"/filler*')
    assert outcomes(world) == ["built", "hit"]


@needs_root
def test_a_disk_that_turns_read_only(world):
    disk = SmallDisk(world, world.cache, "size=64m", "--min-free", 0)
    disk.run('mount --bind -o ro "$1/store" "$1/store"')
    module = world.build("a.c")
    assert module.value == 7 and "Read-only file system" in module["reason"]
    disk.run('umount "$1/store"')
    assert outcomes(world) == ["built", "hit"]


def test_running_out_of_descriptors(kc):
    kc.build("a.c")
    limit = resource.prlimit(kc.daemon.pid, resource.RLIMIT_NOFILE)
    held = Raw(kc)
    kc.wait_stats(clients=2)
    in_use = wait_for(lambda: {int(n) for n in os.listdir(f"/proc/{kc.daemon.pid}/fd")})
    resource.prlimit(
        kc.daemon.pid, resource.RLIMIT_NOFILE, (min(set(range(999)) - in_use), limit[1])
    )
    others = [Raw(kc, greet=False) for _ in range(2)]
    assert "open files" in kc.cli("build", "a.c", status=1).stderr.lower()
    assert "reply" in held.ask('call { method: "stats" }') and others
    resource.prlimit(kc.daemon.pid, resource.RLIMIT_NOFILE, limit)
    assert outcomes(kc, 1) == ["hit"]


@needs_root
def test_two_services_that_share_a_folder_keep_separate_stores(world):
    nfs = {"LD_PRELOAD": BUILD / "tests" / "libfaults.so", "FAULT_NFS": 1}
    with World() as other:
        other.cache = world.cache
        for name, host in (("left", world), ("right", other)):
            prefix = ["unshare", "--uts", "sh", "-c", f'hostname {name} && exec "$@"', "sh"]
            host.start(prefix=prefix, env=nfs)
            assert host.build("-", input=returning(1)).outcome == "built"
        assert accepts(world.socket)
    indexes = sorted(
        path.relative_to(world.cache).parts[1] for path in world.cache.rglob("index.db")
    )
    assert indexes == ["left", "right"]
