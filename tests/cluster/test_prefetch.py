"""A cold node fetches ahead of its job, along the trail that an earlier run has left."""

import sys

import pytest
from harness import returning, wait_for
from jobs import PACKAGE, run_job

PREFETCH = ("--remote-prefetch", "256M")


@pytest.fixture
def cold(new_node, nginx):
    return lambda *flags: new_node(nginx, *PREFETCH, *flags)


def leave_trail(node, kind, count):
    run_job(node, kind, 0, count)
    node.stop()


def sent(nginx, method, suffix=""):
    return sum(f'"{method} ' in line and f"{suffix} HTTP" in line for line in nginx.requests())


def write_sources(node, count, header):
    for number in range(count):
        node.write(header.format(number), "#define ZERO 0\n")
        include = f'#include "{header.format(number)}"'
        node.write(f"k{number}.c", returning(f"ZERO + {number}", include))
    return node


@pytest.mark.parametrize("kind", ["groups", "modules", "files"])
def test_the_first_request_brings_the_whole_job(new_node, redis, kind):
    leave_trail(write_sources(new_node(redis, *PREFETCH), 9, "common.h"), kind, 9)
    node = write_sources(new_node(redis, *PREFETCH), 9, "common.h")
    assert run_job(node, kind, 0, 1) == [0]
    node.wait_stats(remote_prefetched=8)
    redis.kill()
    assert run_job(node, kind, 0, 9) == [*range(9)]
    assert {"builds": 0, "remote_errors": 0}.items() <= node.stats().items()


def test_outputs_wait_for_the_check_of_rows_that_no_client_has_seen(cold, nginx):
    leave_trail(write_sources(cold(), 9, "own{}.h"), "files", 9)
    node = write_sources(cold("--remote-read-only", "yes"), 9, "own{}.h")
    node.write("own8.h", "#define ZERO 100\n")
    before = sent(nginx, "GET", ".v1")
    run_job(node, "files", 0, 1)
    wait_for(lambda: sent(nginx, "GET", ".v1") == before + 9, "the records")
    assert run_job(node, "files", 1, 8) == [*range(1, 8), 108]
    node.wait_stats(remote_prefetched=0, remote_hits=8, remote_declined=1, builds=1)
    node.stop()
    assert sent(nginx, "GET", ".0") == 8
    assert sent(nginx, "GET", ".v1") == before + 10  # once more before the build


def test_a_prefetch_stays_within_its_bounds_and_moves_on_with_the_job(cold, nginx):
    leave_trail(cold(), "groups", 80)
    node = cold()
    run_job(node, "groups", 0, 1)
    node.wait_stats(remote_prefetched=64)
    run_job(node, "groups", 1, 3)
    node.wait_stats(remote_prefetched=67)
    node.stop()
    assert sent(nginx, "GET", ".0") == 1 + 67

    before, node = sent(nginx, "GET", ".v1"), cold("--remote-prefetch", "5000")
    run_job(node, "groups", 0, 1)
    wait_for(lambda: sent(nginx, "GET", ".v1") == before + 1 + 64, "the records")
    node.wait_stats(remote_prefetched=5)  # of 1,000 bytes each
    node.stop()
    assert sent(nginx, "GET", ".0") == 1 + 67 + 1 + 5


def test_a_miss_that_the_earlier_run_had_too_costs_no_round_trip_once(cold, nginx):
    leave_trail(cold(), "probes", 9)
    node = cold()
    run_job(node, "probes", 0, 1)
    wait_for(lambda: sent(nginx, "GET", ".v1") == 18, "the prefetch")
    assert run_job(node, "probes", 1, 8) == [None] * 8
    assert sent(nginx, "GET", ".v1") == 18
    leave_trail(cold("--remote-prefetch", "0"), "groups", 9)
    assert run_job(node, "probes", 1, 8) == [*range(1, 9)]


def test_an_entry_that_the_earlier_run_had_is_looked_for_again(cold, nginx):
    leave_trail(cold(), "groups", 9)
    indexes = {path: path.read_bytes() for path in nginx.objects.glob("*.v1")}
    for path in indexes:
        path.unlink()
    before, node = sent(nginx, "GET", ".v1"), cold()
    run_job(node, "probes", 0, 1)
    wait_for(lambda: sent(nginx, "GET", ".v1") == before + 9, "the prefetch")
    for path, content in indexes.items():
        path.write_bytes(content)
    assert run_job(node, "probes", 1, 8) == [*range(1, 9)]


def test_jobs_that_begin_alike_each_keep_their_trail(cold):
    for first in (100, 200):
        node = cold()
        run_job(node, "groups", 0, 2)
        run_job(node, "groups", first, 10)
        node.stop()
    node = cold()
    run_job(node, "groups", 0, 1)
    node.wait_stats(remote_prefetched=11)  # the latest job's
    run_job(node, "groups", 100, 2)
    node.wait_stats(entries=22)


def test_a_trail_is_written_while_the_daemon_runs_and_only_if_it_is_new(cold, nginx):
    first = cold()
    run_job(first, "groups", 0, 9)
    wait_for(lambda: sent(nginx, "PUT", ".next"), "a trail")
    first.stop()
    before = sent(nginx, "PUT")
    follower = cold()
    run_job(follower, "groups", 0, 1)
    follower.wait_stats(remote_prefetched=8)
    leave_trail(follower, "groups", 9)
    reader = cold("--remote-read-only", "yes")
    run_job(reader, "groups", 100, 9)
    reader.stop()
    assert sent(nginx, "PUT") == before


def test_a_trail_has_no_private_key(cold, nginx):
    node = cold()
    run_job(node, "groups", 0, 9)
    program = "import kerncache; kerncache.get_or_produce('mine', 'k', dict, private=True)"
    node.run(sys.executable, "-c", program, env=PACKAGE)
    private = bytes.fromhex(node.cli("ls", "--keys", "--program", "mine").stdout)
    public = map(bytes.fromhex, node.cli("ls", "--keys", "--program", "test").stdout.split())
    node.stop()
    trails = b"".join(path.read_bytes() for path in nginx.objects.glob("*.next"))
    assert sum(key in trails for key in public) == 8
    assert len(private) == 32
    assert private not in trails


def test_a_scope_that_is_not_shared_leaves_no_trail(cold, nginx):
    leave_trail(cold("--remote-scopes", "node"), "groups", 9)
    assert (sent(nginx, "GET", ".v1"), sent(nginx, "PUT")) == (9, 0)


def test_a_damaged_or_forged_trail_costs_nothing_but_requests(cold, nginx):
    leave_trail(cold(), "groups", 9)
    trails = list(nginx.objects.glob("*.next"))
    one_step = b"\x0a\x22\x0a\x20" + bytes(32)
    for content in [b"<html>", b"\x0a\x03\x0a\x01k", one_step * 2000, one_step * 50_000]:
        for path in trails:
            path.write_bytes(content)
        node = cold("--remote-read-only", "yes")
        assert run_job(node, "probes", 0, 9) == [*range(9)]
        assert node.stats()["remote_prefetched"] == 0


def test_a_store_that_dies_under_a_prefetch_fails_no_request(new_node, redis):
    leave_trail(new_node(redis, *PREFETCH), "groups", 80)
    node = new_node(redis, *PREFETCH, "--remote-poll", "1ms")
    run_job(node, "groups", 0, 1)
    redis.kill()
    assert run_job(node, "groups", 0, 80) == [*range(80)]
