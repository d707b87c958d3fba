"""A home on a network filesystem: each node works on its own disk, and all share through it."""

import contextlib
import os
import shutil
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from folders import (
    DAY,
    SmallDisk,
    ask,
    findings,
    join_network,
    make_older,
    mounting,
    needs_root,
    read_only,
    snapshot,
    start_for_user,
)
from harness import KERNCACHE, World, built, is_alive, returning, wait_for
from node import MALLORY

REQUIRE_HIT = {"KERNCACHE_REQUIRE_HIT": 1}


class Site:
    """One user's home, and the nodes that mount it."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.stack = stack
        self.home = stack.enter_context(World()).root / "a home"
        self.home.mkdir()
        self.cache = self.home / ".cache" / "kerncache"
        self.shared = self.cache / f"shared-{os.geteuid()}"

    def bare_node(self) -> World:
        world = self.stack.enter_context(World())
        join_network(world, self.home)
        return world

    def on_demand_node(self) -> World:
        world = self.bare_node()
        world.on_demand()
        return world

    def node(self, *flags: Any, **options: Any) -> World:
        world = self.bare_node()
        start_for_user(world, "--remote-prefetch", 0, *flags, **options)
        return world

    def host(self, name: str, *flags: Any, env: dict[str, str] | None = None) -> World:
        """A daemon whose store is hosts/NAME."""
        world = self.bare_node()
        world.cache = self.cache / "hosts" / name
        world.start(*flags, env={"FAKE_NETWORK": None} | (env or {}))
        return world

    def objects(self) -> list[Path]:
        return list(self.shared.glob("??/*"))

    def used_bytes(self) -> int:
        return sum(size for size, _ in snapshot(self.shared).values())


@pytest.fixture
def site(stack: contextlib.ExitStack) -> Site:
    return Site(stack)


def working_folder(node: World) -> Path:
    return Path(node.stats()["cache_dir"])


def test_entries_reach_another_node_with_no_set_up(site: Site) -> None:
    first, second = site.on_demand_node(), site.on_demand_node()
    assert ask(first, 1) == "built"
    assert ask(second, 1, env=REQUIRE_HIT) == "hit"
    folder = working_folder(second)
    assert folder.parent == second.root / "node" and folder.stat().st_mode & 0o777 == 0o700
    assert os.listdir(site.cache) == [site.shared.name] and len(site.objects()) == 2
    assert not any(path.stat().st_mode & 0o77 for path in [site.shared, *site.objects()])
    (finding,) = findings(second, "home")
    assert finding["status"] == "ok" and str(site.shared) in finding["detail"]


def test_a_job_ends_only_once_its_entry_is_in_the_home(site: Site) -> None:
    node = site.node()
    at_upload = node.pause("before-home-upload")
    job = node.start_build(node.write("a.c", returning(1)))
    with at_upload():
        assert node.stats()["entries"] == 1 and job.poll() is None
    assert built(job).outcome == "built"
    node.crash()
    assert site.node().build(node.dir / "a.c", cwd=node.dir).outcome == "hit"


def test_a_home_that_hangs_does_not_hold_up_the_job(site: Site) -> None:
    node = site.node("--remote-timeout", "50ms")
    at_upload = node.pause("before-home-upload")
    job = node.start_build(node.write("a.c", returning(1)))
    with at_upload():
        assert built(job).outcome == "built"


def test_nodes_that_start_at_once_agree_on_a_key(site: Site) -> None:
    nodes = [site.on_demand_node() for _ in range(4)]
    sources = [nodes[0].write(f"{number}.c", returning(number)) for number in range(len(nodes))]
    jobs = [
        node.start_build(path, cwd=path.parent) for node, path in zip(nodes, sources, strict=True)
    ]
    assert [built(job).outcome for job in jobs] == ["built"] * len(nodes)
    for node, path in zip(nodes, sources[1:] + sources[:1], strict=True):
        assert node.build(path, cwd=path.parent).outcome == "hit"
    assert [path.name for path in site.shared.glob("key*")] == ["key"]


def test_one_cap_holds_for_all_nodes(site: Site) -> None:
    nodes = [site.node("--max-size", "100K") for _ in range(2)]
    for number in range(8):
        assert ask(nodes[number % 2], number) == "built"
    wait_for(lambda: site.used_bytes() <= 101 * 1024, "a trim")  # with the key and the tag
    assert ask(site.node(), 7) == "hit"


def test_entries_expire(site: Site) -> None:
    node = site.node()
    assert ask(node, 1) == "built"
    node.cli("gc")
    assert site.objects()
    make_older(site.shared, 100 * DAY)
    site.node()
    wait_for(lambda: not site.objects(), "a trim")


@needs_root
def test_the_home_store_gives_way_on_a_full_disk(site: Site) -> None:
    node = site.bare_node()
    disk = SmallDisk(node, site.home, "size=1m", "--cache-dir", "", "--min-free", "512K")
    shared = disk.seen / site.shared.relative_to(site.home)
    assert [ask(node, number) for number in range(4)] == ["built"] * 4
    assert len(list(shared.glob("??/*"))) == 8
    disk.run('cat /dev/zero > "$1/checkpoint"')
    assert ask(node, 4) == "built"
    wait_for(lambda: len(list(shared.glob("??/*"))) <= 4, "a trim")


def test_the_users_own_remote_store_works_beside_the_home(
    site: Site, redis: Any, keys: tuple[Path, Path], new_node: Callable[..., World]
) -> None:
    flags = ("--remote", redis.url, "--remote-scopes", "own=team", "--signing-key", keys[0])
    mine, teammate = site.node(*flags, env=redis.env), new_node(redis)
    assert [ask(mine, 1), ask(teammate, 2)] == ["built", "built"]
    mine.wait_stats(remote_uploads=2)
    teammate.wait_stats(remote_uploads=1)
    assert [ask(mine, 2), ask(teammate, 1), ask(site.node(), 1)] == ["hit"] * 3


def test_a_store_that_is_only_read_gets_nothing_of_the_users(
    site: Site, redis: Any, keys: tuple[Path, Path]
) -> None:
    flags = ("--remote", redis.url, "--remote-read-only", "yes", "--trusted-keys", f"{keys[0]}.pub")
    mine = site.node(*flags, env=redis.env)
    assert [ask(mine, 1), ask(site.node(), 1)] == ["built", "hit"]
    assert mine.stats()["remote_uploads"] == 1


@pytest.mark.parametrize("copy", ["the home store", "a host's folder"])
def test_a_withdrawn_entry_does_not_come_back(
    site: Site, redis: Any, keys: tuple[Path, Path], new_node: Callable[..., World], copy: str
) -> None:
    flags = ("--remote", redis.url, "--remote-scopes", "own=team", "--signing-key", keys[0])
    if copy == "the home store":
        builder = site.node(*flags, env=redis.env)
    else:
        builder = site.host("gpu-1", *flags, env=redis.env)
    key = builder.build("-", input=returning(1))["key"]
    builder.stop()  # which waits for the upload
    mine = site.node(*flags, "--remote-poll", "100ms", env=redis.env)
    assert ask(mine, 1) == "hit"
    new_node(redis).cli("withdraw", key)
    mine.wait_stats(entries=0)
    assert ask(mine, 1) == "built"


def test_rm_removes_an_entry_from_the_home_too(site: Site) -> None:
    node = site.node()
    node.cli("rm", node.build("-", input=returning(1))["key"])
    assert not site.objects()
    assert ask(node, 1) == "built"


def test_an_import_reaches_other_nodes(site: Site, kc: World) -> None:
    login = site.node()
    assert ask(kc, 1) == "built"
    kc.cli("export", kc.dir / "bundle")
    login.cli("import", kc.dir / "bundle")
    login.wait_stats(remote_uploads=1)
    assert ask(site.node(), 1) == "hit"


def test_sharing_goes_on_after_the_cache_folder_is_removed(site: Site) -> None:
    first = site.node()
    assert ask(first, 1) == "built"
    first.cli("gc")  # after which nothing writes to the home
    shutil.rmtree(site.cache)
    second = site.node()
    assert [ask(first, 2), ask(second, 2), ask(second, 3)] == ["built", "hit", "built"]
    wait_for(lambda: "settings reloaded" in first.log.read_text())
    assert ask(first, 3) == "hit"


def test_the_file_server_shares_too(site: Site) -> None:
    node = site.node()
    server = site.node(env={"FAKE_NETWORK": None})
    assert working_folder(server) == site.cache
    assert [ask(node, 1), ask(server, 1), ask(server, 2), ask(node, 2)] == ["built", "hit"] * 2


@needs_root
def test_a_home_that_is_mounted_read_only(site: Site) -> None:
    assert ask(site.node(), 1) == "built"
    container = site.node(prefix=read_only(site.home))
    assert [ask(container, 1, env=REQUIRE_HIT), ask(container, 2)] == ["hit", "built"]
    assert container.stats()["remote_errors"] == 0


def test_a_home_store_that_others_can_enter_is_not_used(site: Site) -> None:
    assert ask(site.node(), 1) == "built"
    site.shared.chmod(0o770)
    node = site.node()
    assert [ask(node, 1), ask(node, 2)] == ["built", "built"]
    assert len(site.objects()) == 2
    (finding,) = findings(node, "home")
    assert finding["status"] == "warning" and "open to other users" in finding["detail"]


# The node's own folder


def test_a_job_goes_on_when_its_node_folder_is_cleared_away(site: Site) -> None:
    node = site.on_demand_node()
    assert ask(node, 1) == "built"
    before = node.stats()
    os.kill(before["pid"], signal.SIGKILL)
    wait_for(lambda: not is_alive(before["pid"]))
    shutil.rmtree(before["cache_dir"])
    assert ask(node, 1) == "hit"


@needs_root
def test_jobs_with_different_temporary_folders_find_one_daemon(site: Site) -> None:
    node = site.on_demand_node()
    del node.env["KERNCACHE_NODE_DIR"]
    # This stands in for /var/tmp. /tmp has the tests' own files, and so is only made read-only.
    disk = node.root / "node"
    view = mounting(
        'mount --bind "$1" /var/tmp && mount --bind "$2" "$2" && mount --bind "$3" "$3" &&'
        " mount --rbind /tmp /tmp && mount -o remount,bind,ro /tmp",
        disk,
        site.home,
        node.root,
    )
    node.cleanup.callback(node.run, *view, KERNCACHE, "stop", status=None)
    for job in ("job-1", "job-2"):
        (node.tmp / job).mkdir()
        node.run(*view, KERNCACHE, "build", "-", input=returning(1), env={"TMPDIR": node.tmp / job})
        shutil.rmtree(node.tmp / job)
    assert len(list(disk.glob("*/private/socket"))) == 1


@needs_root
@pytest.mark.parametrize("kind", ["folder", "link"])
def test_a_name_that_another_user_has_taken_is_passed_over(site: Site, kind: str) -> None:
    node = site.on_demand_node()
    usual = working_folder(node)
    node.cli("stop")
    shutil.rmtree(usual)
    taken = usual if kind == "folder" else node.root / "elsewhere"
    taken.mkdir(mode=0o700)
    if kind == "link":
        usual.symlink_to(taken)
    os.lchown(usual, MALLORY, MALLORY)
    assert [ask(node, 1), ask(node, 1)] == ["built", "hit"]
    assert not os.listdir(taken)


@needs_root
def test_a_daemon_leaves_a_name_that_another_user_takes(site: Site) -> None:
    node = site.node()
    folder = working_folder(node)
    node.daemon.send_signal(signal.SIGSTOP)
    os.waitpid(node.daemon.pid, os.WUNTRACED)
    shutil.rmtree(folder)
    folder.mkdir()
    os.chown(folder, MALLORY, MALLORY)
    node.daemon.send_signal(signal.SIGCONT)
    wait_for(lambda: node.daemon.poll() is not None, "the daemon to stop")
    assert not (folder / "private").exists()


# The folders of hosts


def test_a_host_that_runs_is_read_and_left_alone(site: Site) -> None:
    host = site.host("gpu-1")
    assert ask(host, 1) == "built"
    make_older(host.cache, 30 * DAY)
    node = site.node()
    node.cli("gc")
    assert ask(node, 1, env=REQUIRE_HIT) == "hit"
    assert [ask(host, 1), ask(host, 2)] == ["hit", "built"]


@pytest.mark.parametrize(("end", "kept_for", "gone_after"), [("stop", 0.5, 2), ("crash", 6, 8)])
def test_an_abandoned_host_moves_into_the_home_store(
    site: Site, end: str, kept_for: float, gone_after: float
) -> None:
    host = site.host("gpu-1")
    assert ask(host, 1) == "built"
    getattr(host, end)()
    make_older(host.cache, kept_for * DAY)
    before = snapshot(host.cache)
    node = site.node()
    node.cli("gc")
    assert ask(node, 1) == "hit"
    assert snapshot(host.cache) == before
    make_older(host.cache, gone_after * DAY)
    node.cli("gc")
    assert not os.listdir(site.cache / "hosts")
    assert ask(site.node(), 1, env=REQUIRE_HIT) == "hit"


def test_only_stores_are_removed_from_hosts(site: Site) -> None:
    for name in ("notes", "notes removed"):
        (site.cache / "hosts" / name).mkdir(parents=True)
        (site.cache / "hosts" / name / "mine").write_text("keep")
    make_older(site.cache, 30 * DAY)
    site.node().cli("gc")
    assert len(list(site.cache.glob("hosts/*/mine"))) == 2


def test_a_service_removes_the_folders_of_hosts_that_are_gone(site: Site) -> None:
    host = site.host("pod-1")
    host.stop()
    make_older(host.cache, 2 * DAY)
    service = site.bare_node()
    service.cache = site.cache
    service.start()
    service.cli("gc")
    assert os.listdir(site.cache / "hosts") == [os.uname().nodename]
