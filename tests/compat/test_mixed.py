"""A release's clients with this build's daemon, and this build's clients with its daemon."""

from harness import KERNCACHED, built, returning
from releases import CURRENT
from workload import assert_all_hit, fill


def test_every_kind_of_request_builds_and_then_hits(world, mixed):
    client, daemon = mixed
    daemon.serve(world)
    fill(world, client)
    assert_all_hit(world, client)


def test_what_one_client_built_hits_for_the_other(world, mixed):
    client, daemon = mixed
    daemon.serve(world)
    fill(world, client)
    assert_all_hit(world, daemon)


def test_two_requests_join_one_build(world, mixed):
    client, daemon = mixed
    daemon.serve(world)
    gate = world.gate()
    request = ("--compiler", gate.path, world.write("a.c", returning(3)))
    client.use(world)
    first = world.start_build(*request)
    gate.wait()
    second = world.start_build(*request)
    world.wait_stats(waiting=2)
    assert len(gate.pids()) == 1
    gate.open()
    modules = [built(first), built(second)]
    assert [module.value for module in modules] == [3, 3]
    # The release's daemon withholds variables from the gate, a wrapper, so a client builds again.
    if world.daemon.args[0] == str(KERNCACHED):
        assert [module.outcome for module in modules] == ["built", "joined"]


def test_a_compilers_error_arrives(world, mixed):
    client, daemon = mixed
    daemon.serve(world)
    client.use(world)
    assert "#error broken" in world.cli("build", "-", input="#error broken\n", status=1).stderr


def test_what_the_old_daemon_stored_for_a_new_client_survives_its_upgrade(world, release):
    release.serve(world)
    CURRENT.use(world)
    fill(world, CURRENT)
    world.stop()
    CURRENT.serve(world)
    assert_all_hit(world, CURRENT)
