"""The limits on size count what the store takes on the disk."""

import contextlib
import re
import sqlite3

import pytest
from wire import Raw, encode

FILES = 7


def on_disk(world):
    paths = [*world.cache.glob("store/*/*"), *world.stored()]
    return sum(path.lstat().st_blocks * 512 for path in paths)


def fill(world, count):
    """Stores groups of tiny files."""
    outputs = " ".join(f'outputs {{ name: "f{number}" }}' for number in range(FILES))
    with world.write("payload", "x" * 60).open() as file:
        for number in range(count):
            raw = Raw(world)
            raw.lease(f"group-{number}")
            publish = f"publish {{ product {{ {outputs} }} }}"
            assert "candidate" in raw.ask(publish, [file.fileno()] * FILES)
            raw.sendall(encode("accept {}"))
            raw.hang_up()
    world.wait_stats(clients=1)


@pytest.mark.parametrize("setting", ["--max-size", "--max-size-per-user"])
def test_tiny_files_stay_under_the_cap(world, setting):
    world.start(setting, "100K", "--grace-period", 0)
    fill(world, 8)
    world.cli("gc")
    assert 0 < on_disk(world) <= world.stats()["disk_bytes"] <= 100 << 10


def test_an_index_without_overheads_is_counted_again(kc):
    """Release 0.1 leaves such an index."""
    fill(kc, 3)
    kc.cli("rm", re.search("[0-9a-f]{64}", kc.cli("ls", "--json").stdout)[0])
    before = kc.stats()
    assert before["retired_bytes"] and before["bytes"] < on_disk(kc) <= before["disk_bytes"]
    kc.stop()
    with contextlib.closing(sqlite3.connect(kc.cache / "private/index.db")) as db, db:
        added = (
            "SELECT type, name FROM sqlite_master WHERE name LIKE 'overhead%' ORDER BY type DESC"
        )
        for kind, name in db.execute(added).fetchall():
            db.execute(f"DROP {kind} {name}")
    kc.start()
    kc.wait_stats(bytes=before["bytes"], disk_bytes=before["disk_bytes"])
    kc.restart("--max-size", 1, "--grace-period", 0)
    kc.cli("gc")
    kc.wait_stats(disk_bytes=0)
