"""One build for each key, whoever asks, dies or gives up."""

import os
import signal
from collections import Counter

import pytest
from harness import KERNCACHE, built, finish, is_alive, returning, wait_for

# In another mount namespace, the daemon cannot know what the client sees, and gives it a lease.
ELSEWHERE = (
    ["unshare", "--mount"] if os.geteuid() == 0 else ["unshare", "--mount", "--map-current-user"]
)


@pytest.fixture
def gate(world):
    world.write("a.c", returning("V", "#ifndef V\n#define V 7\n#endif"))
    return world.gate()


def ask(kc, gate, *flags, prefix=(), **options):
    arguments = ["build", "--json", "--compiler", gate.path, "a.c", "--", *flags]
    return kc.spawn(*prefix, KERNCACHE, *arguments, **options)


@pytest.mark.parametrize("prefix", [(), ELSEWHERE], ids=["worker", "lease"])
def test_32_processes_cause_one_build(kc, gate, prefix):
    clients = [ask(kc, gate, prefix=prefix) for _ in range(32)]
    kc.wait_stats(waiting=32)
    gate.open()
    modules = [built(client) for client in clients]
    assert Counter(m.outcome for m in modules) == {"built": 1, "joined": 31}
    assert len({m.path for m in modules}) == len(gate.pids()) == 1 and modules[0].value == 7
    stats = kc.stats()
    assert (stats["builds"], stats["leases"]) == (1, bool(prefix))


def test_variants_under_one_name_build_side_by_side(world, gate):
    world.start("--jobs", 8)
    clients = [ask(world, gate, f"-DV={value}") for value in range(8)]
    gate.wait(8)
    gate.open()
    assert [built(client).value for client in clients] == list(range(8))


def test_waiters_that_reject_a_result_regroup_by_what_they_have(world, gate):
    world.start("--jobs", 8)
    world.env["KERNCACHE_RELOCATE"] = "force"  # the gate is a wrapper, which ties the folders
    values, clients = [0, 1, 1, 2, 2, 2], []
    for place, value in enumerate(values):
        world.write(f"tree{place}/v.h", f"#define V {value}\n")
        source = world.write(f"tree{place}/a.c", returning("V", '#include "v.h"'))
        clients.append(ask(world, gate, cwd=source.parent))
        world.wait_stats(waiting=place + 1)
    gate.open()
    assert [built(client).value for client in clients] == values
    assert world.stats()["builds"] == 3


def test_no_more_builds_run_than_there_are_workers(world, gate):
    world.start("--jobs", 2)
    clients = [ask(world, gate, f"-DV={value}") for value in range(5)]
    world.wait_stats(running=2, queued=3)
    gate.wait(2)
    assert len(gate.pids()) == 2
    gate.open()
    assert [built(client).value for client in clients] == list(range(5))


def test_a_hit_does_not_wait_for_a_worker(world, gate):
    world.start("--jobs", 1)
    world.build("a.c")
    ask(world, gate)
    gate.wait()
    assert world.build("a.c").outcome == "hit"


def test_the_build_goes_on_when_its_first_client_dies(kc, gate):
    first = ask(kc, gate)
    gate.wait()
    second = ask(kc, gate)
    kc.wait_stats(waiting=2)
    first.kill()
    kc.wait_stats(waiting=1)
    gate.open()
    assert built(second).outcome == "joined" and len(gate.pids()) == 1


def endless_compiler(world):
    """Returns a function that waits for it to start, and gives the pids of its family."""
    pids = world.write("pids", "")
    world.write("a.c", returning(1))
    world.script(
        "endless", f"setsid sleep 600 &\necho $! >> {pids}\nsleep 600 &\necho $! $$ >> {pids}\nwait"
    )
    return lambda: wait_for(lambda: len(found := pids.read_text().split()) == 3 and found)


def wait_until_dead(pids):
    wait_for(lambda: not any(map(is_alive, pids)), "the compilers to end", 10)


@pytest.mark.parametrize("prefix", [(), ELSEWHERE], ids=["worker", "lease"])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_whole_tree_stops_when_its_only_waiter_goes(kc, prefix, how):
    started = endless_compiler(kc)
    client = kc.spawn(*prefix, KERNCACHE, "build", "--compiler", "./endless", "a.c")
    family = started()
    client.send_signal(how)
    wait_until_dead(family)
    kc.wait_stats(running=0, cancelled=1)
    wait_for(lambda: not [*kc.tmp.iterdir(), *(kc.cache / "tmp").iterdir()], "the clearing up")


@pytest.mark.parametrize("prefix", [(), ELSEWHERE], ids=["worker", "lease"])
def test_a_build_past_its_timeout_is_killed_with_its_descendants(world, prefix):
    world.start("--build-timeout", 1)
    started = endless_compiler(world)
    client = world.spawn(*prefix, KERNCACHE, "build", "--compiler", "./endless", "a.c")
    family = started()
    assert "timed out after 1 s" in finish(client, status=1).stderr
    wait_until_dead(family)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_no_compiler_outlives_the_daemon(kc, how):
    started = endless_compiler(kc)
    kc.start_build("--compiler", "./endless", "a.c")
    family = started()
    kc.daemon.send_signal(how)
    assert kc.daemon.wait(10) == (0 if how == signal.SIGTERM else -how)
    wait_until_dead(family)


def test_the_callers_own_deadline(kc, gate):
    done = kc.cli("build", "--timeout", "0.3s", "--compiler", gate.path, "a.c", status=1)
    assert "timed out: still building" in done.stderr
    kc.wait_stats(running=0)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_waiter_takes_over_from_a_lost_lease_holder(world, gate, how):
    world.start("--lease-timeout", 1 if how == signal.SIGSTOP else 600)
    holder = ask(world, gate, prefix=ELSEWHERE)
    gate.wait()
    waiter = ask(world, gate)
    world.wait_stats(waiting=2)
    holder.send_signal(how)
    gate.wait(2)
    gate.open()
    assert built(waiter).outcome == "built"
    if how == signal.SIGSTOP:
        holder.send_signal(signal.SIGCONT)
        assert built(holder).value == 7


def test_a_lease_sees_the_clients_own_mounts(kc):
    kc.write("a.c", returning("V", "#include <v.h>"))
    for value in (1, 2):
        kc.write(f"{value}/v.h", f"#define V {value}\n")
    inside = ["unshare", "--mount", *["--map-root-user"] * bool(os.geteuid())]
    script = f'mount --bind 2 1 && exec "{KERNCACHE}" build --json a.c -- -I1'
    assert kc.build("a.c", "--", "-I1").value == 1
    assert built(kc.spawn(*inside, "sh", "-c", script)).value == 2
    assert kc.build("a.c", "--", "-I1").value == 1


def test_a_waiter_outlasts_a_restart(kc, gate):
    client = ask(kc, gate)
    gate.wait()
    kc.restart()
    gate.open()
    assert built(client).value == 7
