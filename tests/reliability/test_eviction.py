"""The store's limits hold, and what goes first is what costs least to lose."""

import ctypes
import signal
import time

import pytest
from harness import BUILD, returning, wait_for
from wire import Raw, encode


def put(world, name, size=1000, cost_ms=0, hold=False):
    """Publishes a group through a raw connection, which ends unless it is to hold the result."""
    raw = Raw(world)
    raw.lease(name)
    with world.write("payload", bytes(size)).open() as file:
        product = f'outputs {{ name: "{name}" }} cost_ms: {cost_ms}'
        assert "candidate" in raw.ask(f"publish {{ product {{ {product} }} }}", [file.fileno()])
    raw.sendall(encode("accept {}"))
    if not hold:
        clients = world.stats()["clients"]
        raw.hang_up()
        wait_for(lambda: world.stats()["clients"] < clients, "the release")
    return raw


def names(world):
    return sorted(path.name for path in world.stored())


def limit(world, settings):
    """Changes the settings, and waits until the store is within them."""
    reloads = world.log.read_text().count("reloaded")
    world.write("settings", settings)
    world.daemon.send_signal(signal.SIGHUP)
    wait_for(lambda: world.log.read_text().count("reloaded") > reloads, "the reload")
    world.cli("gc")
    return names(world)


@pytest.fixture
def kc(world):
    world.start("--config", world.write("settings", "grace-period = 0"))
    return world


@pytest.mark.parametrize("cap", [("--max-entries", 50), ("--max-size", "1M")])
def test_hundreds_of_small_kernels_stay_under_the_caps(world, cap):
    world.start(*cap)
    world.write("a.c", returning(1))
    world.build("a.c")
    world.run(BUILD / "tests" / "bench-client", "fill", 500, "a.c")

    def within():
        stats, files = world.stats(), world.stored()
        folders = list((world.cache / "store" / "own").iterdir())
        return len(folders) == len(files) == stats["entries"] and stats

    stats = wait_for(within, "the evicted folders to go")
    assert 40 <= stats["entries"] <= (50 if cap[1] == 50 else 100) and stats["bytes"] <= 1 << 20


def test_the_least_recently_used_goes_first(world):
    world.start("--config", world.write("settings", ""))
    for name in "aba":
        world.build("--name", name, "-", input=returning(1))
    assert limit(world, "max-entries = 1\ngrace-period = 0") == ["a.so"]


def test_a_costly_entry_outlives_a_cheap_and_newer_one(kc):
    put(kc, "costly", cost_ms=60_000)
    put(kc, "cheap")
    assert limit(kc, "max-entries = 1\ngrace-period = 0") == ["costly"]


def test_pinned_held_and_recent_entries_are_spared_as_far_as_the_cap_allows(kc):
    kc.cli("pin", kc.build("--name", "pinned", "-", input=returning(1))["key"])
    put(kc, "held", hold=True)
    put(kc, "idle", cost_ms=60_000)
    time.sleep(3)  # it is the passing of the grace period that is tested
    put(kc, "recent")
    for cap, left in (
        (3, ["held", "pinned.so", "recent"]),
        (2, ["held", "pinned.so"]),
        (1, ["pinned.so"]),
    ):
        assert limit(kc, f"max-entries = {cap}\ngrace-period = 3s") == left
    assert limit(kc, "max-size = 1") == []


def test_old_entries_go_unless_they_are_pinned_or_held(kc):
    kc.cli("pin", kc.build("--name", "pinned", "-", input=returning(1))["key"])
    holder = put(kc, "held", hold=True)
    put(kc, "old")
    assert limit(kc, "max-age = 1ms\ngrace-period = 0") == ["held", "pinned.so"]
    holder.hang_up()
    wait_for(lambda: names(kc) == ["pinned.so"], "the released entry to go")


def test_the_free_space_floor_takes_what_is_idle(kc):
    put(kc, "idle")
    assert limit(kc, "min-free = 1000T") == ["idle"]
    assert limit(kc, "min-free = 1000T\ngrace-period = 0") == []


def test_a_removed_path_loads_through_its_grace_period_and_loaded_code_runs_on(world):
    world.start("--config", world.write("settings", ""))
    module = world.build("-", input=returning(9))
    world.cli("rm", module["key"])
    world.cli("gc")
    world.restart("--config", world.dir / "settings")
    loaded = ctypes.CDLL(module.path)
    assert world.stats()["entries"] == 0
    assert limit(world, "grace-period = 0") == [] and loaded.value() == 9


def test_a_hit_that_races_with_eviction_gets_a_whole_module(kc):
    kc.build("-", input=returning(9))
    kc.write("a.c", returning(1))
    reached = kc.pause("before-delete")
    kc.write("settings", "max-entries = 1\ngrace-period = 0")
    kc.daemon.send_signal(signal.SIGHUP)
    kc.build("a.c")
    with reached():
        module = kc.build("-", input=returning(9))
        assert (module.outcome, module.value) == ("built", 9)


def test_an_output_past_the_limit_is_handed_over_but_not_stored(world):
    world.start("--max-output-size", "1K")
    module = world.build("-", input=returning(3))
    assert module.value == 3 and "max-output-size" in module["reason"] and not world.stored()


def test_messages_past_the_limit_are_cut_and_not_stored(world):
    world.start()
    world.script("loud", 'head -c 9000000 /dev/zero | tr "\\0" x >&2\nexec gcc "$@"')
    module = world.build("--compiler", "./loud", "-", input=returning(3))
    assert (module.outcome, module.value) == ("uncached", 3)
    assert len(module.stderr) <= 8 << 20 and module.stderr.endswith("was left out]\n")


def test_a_full_queue_refuses_at_once(world):
    world.start("--jobs", 1, "--max-queue", 1)
    gate = world.gate()
    world.write("a.c", returning(1))
    for count in (0, 1):
        world.start_build("--compiler", gate.path, "a.c", "--", f"-DN={count}")
        world.wait_stats(running=1, queued=count)
    assert "max-queue" in world.cli("build", "a.c", status=1).stderr
