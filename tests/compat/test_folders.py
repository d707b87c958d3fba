"""A release's store hits where it can only be read: in an image, and in a home on a network."""

import os

import pytest
from folders import (
    DAY,
    FILESYSTEMS,
    give_node_disk,
    make_older,
    needs_root,
    read_only,
    start_for_user,
)
from harness import World
from releases import CURRENT, Version
from workload import assert_all_hit, fill


def serve_home(world: World) -> None:
    """Starts this build's daemon, for which the home is on a network."""
    world.kerncached = CURRENT.build / "bin/kerncached"
    start_for_user(world, env={"LD_PRELOAD": FILESYSTEMS, "FAKE_NETWORK": world.home})


@needs_root
def test_its_store_in_an_image(world: World, release: Version) -> None:
    give_node_disk(world)
    release.serve(world)
    fill(world, release)
    world.crash()  # as at the end of a step of an image's build
    world.kerncached = CURRENT.build / "bin/kerncached"
    world.start(prefix=read_only(world.cache))
    assert_all_hit(world, CURRENT)


@pytest.mark.parametrize("age", [0, 8 * DAY], ids=["recent", "abandoned"])
def test_its_folder_for_a_host(world: World, release: Version, age: int) -> None:
    give_node_disk(world)
    hosts = world.home / ".cache/kerncache/hosts"
    world.cache = hosts / "gpu-1"
    release.serve(world)
    fill(world, release)
    world.crash()
    make_older(world.cache, age)
    serve_home(world)
    CURRENT.use(world)
    world.cli("gc")
    assert os.listdir(hosts) == ([] if age else ["gpu-1"])
    assert_all_hit(world, CURRENT)
