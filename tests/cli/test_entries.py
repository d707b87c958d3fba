"""ls, rm, pin, unpin and gc."""

import contextlib
import hashlib
import sqlite3
import time

import pytest

DAY_MS = 24 * 3600 * 1000


def plant(world, keys, *flags):
    """Starts the daemon on an index with a row for each key: too many to build. Row N has the label
    kN, a size of N KiB and N hits, and was last used N % 10 days ago."""
    world.start()
    world.stop()
    now = int(time.time() * 1000)
    with contextlib.closing(sqlite3.connect(world.cache / "private/index.db")) as db, db:
        db.executemany(
            "INSERT INTO entries (id, key, scope, identity, kind, label, program, size, cost_ms,"
            " peak_memory, created_ms, used_ms, worth, hits)"
            " VALUES (:id, :key, 'own', '', :kind, 'k' || :n, :program, :n * 1024, 100 - :n, 0,"
            " :n, :used, :used, :n)",
            (
                {
                    "id": n if n % 2 else -n,
                    "key": bytes.fromhex(key.ljust(64, "0")),
                    "n": n,
                    "used": now - n % 10 * DAY_MS,
                    "kind": 3 if n % 2 else 1,
                    "program": "triton" if n % 2 else "gcc",
                }
                for n, key in enumerate(keys, 1)
            ),
        )
    world.start(*flags)


def labels(entries):
    return " ".join(entry["label"] for entry in entries)


def test_ls_describes_a_real_entry(kc, ask, add):
    assert ask("ls") == []
    module = add("a")
    add("a")
    (entry,) = ask("ls")
    expected = {"key": module["key"], "label": "a.so", "kind": "module", "program": "gcc"}
    assert (expected | {"hits": 1, "pinned": False}).items() <= entry.items()
    assert entry["id"] == module.path.parent.name
    assert entry["bytes"] == kc.stats()["bytes"] > module.path.stat().st_size
    head, row = kc.cli("ls").stdout.splitlines()
    assert head.split() == ["KEY", "PROGRAM", "SIZE", "COST", "HITS", "USED", "LABEL"]
    assert row.startswith(module["key"][:12] + "  gcc")
    assert row.index("a.so") == head.index("LABEL")
    assert kc.cli("ls", "--keys").stdout == module["key"] + "\n"


def test_ls_filters_and_sorts(world, ask):
    plant(world, ["d", "c", "b", "a"])
    world.cli("pin", "b")
    for arguments, expected in [
        ("", "k1 k2 k3 k4"),
        ("--sort size", "k4 k3 k2 k1"),
        ("--sort COST", "k1 k2 k3 k4"),
        ("--sort hits --reverse --limit 3", "k1 k2 k3"),
        ("--sort created --limit 1", "k4"),
        ("--sort key", "k4 k3 k2 k1"),
        ("--sort label", "k1 k2 k3 k4"),
        ("--label k[14]", "k1 k4"),
        ("--program trit*", "k1 k3"),
        ("--kind module", "k2 k4"),
        ("--unused 2.5d", "k3 k4"),
        ("--larger 2K --kind group", "k3"),
        ("--pinned", "k3"),
        ("--scope node", ""),
        ("A c a0", "k2 k4"),
    ]:
        assert labels(ask("ls", *arguments.split())) == expected, arguments


def test_pages_lose_and_repeat_nothing(world, ask):
    # Seven to a key, so that pages and tasks end within one.
    keys = [hashlib.sha256(b"%d" % (n // 7)).hexdigest() for n in range(5000)]
    plant(world, keys, "--max-size", "0")
    assert labels(ask("ls", "--sort", "label")) == " ".join(f"k{n + 1}" for n in range(5000))
    assert ask("pin", keys[0][:10])["entries"] == 7
    assert ask("rm", "--kind", "group", "--label", "k???")["entries"] == 450
    assert world.stats()["entries"] == 4550


def test_a_bad_key_changes_nothing(world, ask):
    plant(world, ["abc1", "abc2", "ff"])
    ambiguous = world.cli("rm", "ff", "abc", status=1).stderr
    assert "ambiguous" in ambiguous and "abc1" in ambiguous and "abc2" in ambiguous
    assert (
        "no entry has a key that starts with '12'" in world.cli("rm", "ff", "12", status=1).stderr
    )
    for arguments in [(), ("",), ("ff", "k1"), ("f" * 65,), ("ff", "--all"), ("--unused", "x")]:
        assert "Usage: kerncache rm" in world.cli("rm", *arguments, status=2).stderr
    assert len(ask("ls")) == 3
    assert ask("rm", "ABC1", "abc10") == {"entries": 1, "bytes": 1024, "spared": 0}
    assert labels(ask("ls")) == "k2 k3"


def test_rm_takes_every_variant_and_leaves_paths_in_use(kc, ask, add):
    for value in (1, 2):
        kc.write("v.h", f"#define V {value}\n")
        module = add("a", value="V", before='#include "v.h"')
    assert kc.cli("rm", module["key"][:6]).stdout.startswith("Removed 2 entries (")
    assert ask("ls") == []
    assert module.value == 2
    assert kc.build("a.c").outcome == "built"


def test_only_a_key_or_pinned_removes_what_is_pinned(world, ask):
    plant(world, ["a", "b", "c"])
    assert world.cli("pin", "a", "b").stdout == "Pinned 2 entries (3.0 KiB).\n"
    assert ask("rm", "--all") == {"entries": 1, "bytes": 3072, "spared": 2}
    assert ask("rm", "a")["entries"] == 1
    assert ask("rm", "--pinned")["entries"] == 1
    assert ask("ls") == []


def test_gc_ends_under_the_cap_and_spares_pins(kc, ask, add):
    keys = [add(name)["key"] for name in "abc"]
    kc.cli("pin", keys[0], keys[1])
    kc.cli("unpin", keys[1])
    assert ask("gc")["evicted"] == 0
    kc.restart("--max-entries", "1")
    done = ask("gc")
    assert (done["entries"], done["retired_bytes"]) == (1, 0)
    assert [path.name for path in kc.stored()] == ["a.so"]
    assert labels(ask("ls", "--pinned")) == "a.so"


@pytest.mark.parametrize("command", ["ls", "gc", "jobs", "stats", "why", "top", "verify"])
def test_no_daemon_is_a_failure_and_a_wrong_option_is_misuse(world, command):
    assert "no daemon" in world.cli(command, status=1).stderr
    assert "--wrong" in world.cli(command, "--wrong", status=2).stderr
