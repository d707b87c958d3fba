"""The store gives way to a job's own files where inodes or a quota run out."""

from folders import FILESYSTEMS, SmallDisk, ask, needs_root
from harness import World, returning, wait_for

pytestmark = needs_root

QUOTA = {"LD_PRELOAD": FILESYSTEMS, "FAKE_QUOTA": 1}


def test_the_store_leaves_most_of_the_last_inodes(world: World) -> None:
    disk = SmallDisk(world, world.cache, "nr_inodes=80")
    assert [ask(world, number) for number in range(2)] == ["built", "built"]
    refused = world.build("-", input=returning(2))
    assert (refused.outcome, refused.value) == ("uncached", 2)
    assert "short of inodes" in refused["reason"]
    assert ask(world, 0) == "hit"
    assert disk.free_inodes() > 60


def test_recent_entries_go_when_a_job_takes_the_inodes(world: World) -> None:
    disk = SmallDisk(world, world.cache, "nr_inodes=200")
    assert [ask(world, number) for number in range(4)] == ["built"] * 4
    world.cli("pin", world.build("-", input=returning(0))["key"])
    disk.take_inodes(disk.free_inodes())
    wait_for(lambda: disk.free_inodes() >= 6, "the inodes of three entries")
    assert world.stats()["entries"] == 1
    assert ask(world, 0) == "hit"


def test_idle_entries_go_first(world: World) -> None:
    disk = SmallDisk(world, world.cache, "nr_inodes=400", "--grace-period", 0, "--min-free", "32M")
    assert [ask(world, number) for number in range(4)] == ["built"] * 4
    disk.take_inodes(disk.free_inodes() - 120)
    world.wait_stats(entries=2)
    assert ask(world, 3) == "hit"


def test_a_quota_that_only_a_write_shows_halves_the_store(world: World) -> None:
    disk = SmallDisk(world, world.cache, "nr_inodes=200", env=QUOTA)
    assert [ask(world, number) for number in range(4)] == ["built"] * 4
    disk.take_inodes(disk.free_inodes())
    assert ask(world, 4) == "uncached"
    disk.take_inodes(4)  # at once, as the job's next step
    assert world.stats()["entries"] == 2
    disk.run('rm "$1"/job-*')
    assert "short of quota" in world.build("-", input=returning(5))["reason"]
    assert ask(world, 3) == "hit"
