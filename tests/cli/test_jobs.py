"""jobs, and cancelling one."""

from harness import KERNCACHE, built, finish, is_alive, returning, wait_for


def test_jobs_shows_who_waits_and_cancels_one(world, ask):
    world.start("--jobs", "1")
    assert ask("jobs") == []
    gate = world.gate()
    world.write("a.c", returning(1))
    world.write("b.c", returning(2))
    first = world.start_build("--compiler", gate.path, "a.c")
    gate.wait()
    second = world.start_build("--compiler", gate.path, "a.c")
    other = world.start_build("b.c")
    world.wait_stats(waiting=3)

    running, queued = ask("jobs")
    assert (running["label"], running["state"], running["site"]) == ("a.so", "running", "daemon")
    assert (queued["label"], queued["state"], queued["site"]) == ("b.so", "queued", None)
    waiters = [(waiter["pid"], waiter["producer"]) for waiter in running["waiters"]]
    assert waiters == [(first.pid, True), (second.pid, False)]
    head, row, _ = world.cli("jobs").stdout.splitlines()
    assert row.index(f"{first.pid},{second.pid}") == head.index("WAITING")

    assert "no job 99" in world.cli("jobs", "--cancel", "99", status=1).stderr
    assert ask("jobs", "--cancel", running["id"]) == {"cancelled": running["id"]}
    for process in (first, second):
        assert "was cancelled" in finish(process, status=1).stderr
    wait_for(lambda: not is_alive(gate.pids()[0]), "the compiler to end")
    assert built(other).value == 2
    assert world.stats()["cancelled"] == 1
    assert world.cli("jobs").stdout == "No build is running or queued.\n"


def test_a_cancelled_lease_stores_nothing_and_its_compiler_goes_on(kc, ask):
    gate = kc.gate("gcc-gated")
    kc.write("a.c", returning(1))
    launcher = kc.spawn(KERNCACHE, gate.path, "-c", "a.c")
    gate.wait()
    (job,) = ask("jobs")
    assert job["site"] == "client"
    kc.cli("jobs", "--cancel", job["id"])
    assert ask("jobs") == []
    gate.open()
    finish(launcher)
    assert (kc.dir / "a.o").exists() and ask("ls") == []
