"""A release's clients with this build's daemon, and this build's clients with its daemon."""

from harness import built, returning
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
    gate.open()
    results = [(module.outcome, module.value) for module in map(built, (first, second))]
    assert results == [("built", 3), ("joined", 3)]


def test_a_compilers_error_arrives(world, mixed):
    client, daemon = mixed
    daemon.serve(world)
    client.use(world)
    assert "#error broken" in world.cli("build", "-", input="#error broken\n", status=1).stderr
