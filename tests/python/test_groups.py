"""Get or produce."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import kerncache

pytestmark = pytest.mark.usefixtures("in_process")

HOLDER = """
    import os, sys, kerncache
    with kerncache.get_or_lease("test", os.environ["SALT"]) as group:
        print(group.outcome, flush=True)
        if group.leased:
            exec(sys.stdin.readline())
"""


@pytest.fixture
def holder(python):
    process = python(HOLDER)
    assert process.read() == "leased"
    return process


def test_a_lease_is_published_and_then_hit(salt, tmp_path):
    (tmp_path / "file").write_bytes(b"from a file")
    with kerncache.get_or_lease("test", salt) as group:
        assert group.leased
        group.add("z.cubin", b"\0binary\0")
        group.add("empty", bytearray())
        group.add_file("a.txt", tmp_path / "file")
        group.publish()
        assert (group.outcome, group.read("a.txt")) == ("built", b"from a file")
    with kerncache.get_or_lease("test", salt.encode(), label="no part of the key") as group:
        assert (group.outcome, group.names) == ("hit", ["z.cubin", "empty", "a.txt"])
        group.save("z.cubin", tmp_path / "copy")
        assert (tmp_path / "copy").read_bytes() == b"\0binary\0"
        assert os.path.getsize(group.path("empty")) == 0
        with pytest.raises(KeyError, match="absent"):
            group.read("absent")
        with pytest.raises(ValueError, match="not leased"):
            group.add("late", b"")
    with pytest.raises(ValueError, match="closed"):
        group.read("a.txt")


def test_namespaces_and_keys_with_nul_bytes_stay_apart(salt):
    for space, key in (("a", "\0one"), ("a", "\0two"), ("b", "\0one")):
        made = {"file": (space + key).encode()}
        assert kerncache.get_or_produce(space, salt + key, made.copy) == made


def test_threads_produce_once(salt):
    calls, together = [], threading.Barrier(8)

    def produce():
        calls.append(threading.get_ident())
        return {"who": str(calls[-1]).encode()}

    def ask(_):
        together.wait()
        return kerncache.get_or_produce("test", salt, produce)["who"]

    with ThreadPoolExecutor(8) as pool:
        answers = set(pool.map(ask, range(8)))
    assert len(calls) == 1
    assert answers == {str(calls[0]).encode()}


def test_callers_that_will_not_wait_get_an_error(salt, holder):
    with pytest.raises(kerncache.BusyError):
        kerncache.get_or_lease("test", salt, wait=False)
    with pytest.raises(kerncache.DeadlineError):
        kerncache.get_or_lease("test", salt, timeout=0.1)
    with pytest.raises(kerncache.MissError):
        kerncache.get_or_lease("test", salt + "other", require_hit=True)
    with pytest.raises(ValueError, match="timeout"):
        kerncache.get_or_lease("test", salt, timeout=-1)


def test_other_threads_run_during_a_wait(salt, holder, waiting):
    with ThreadPoolExecutor(1) as pool:
        waiter = pool.submit(kerncache.get_or_produce, "test", salt, dict)
        waiting(1)
        holder.write("group.add('file', b'theirs'); group.publish()")
        assert waiter.result(30) == {"file": b"theirs"}


def test_ctrl_c_ends_a_wait(python, holder, waiting):
    waiter = python(HOLDER)
    waiting(1)
    waiter.signal(signal.SIGINT)
    assert "KeyboardInterrupt" in waiter.failure()


def test_an_exception_gives_every_waiter_a_lease(python, holder, waiting):
    waiters = [python(HOLDER) for _ in range(2)]
    waiting(2)
    holder.write("1 / 0")
    assert [waiter.read() for waiter in waiters] == ["leased", "leased"]


def test_a_bad_file_name_is_refused(salt):
    with pytest.raises(kerncache.Error, match=r"\.\./up"):
        kerncache.get_or_produce("test", salt, lambda: {"../up": b""})
    assert kerncache.get_or_produce("test", salt, lambda: {"up": b"1"}) == {"up": b"1"}


def test_without_a_daemon_the_caller_produces(salt, tmp_path, monkeypatch):
    monkeypatch.setenv("KERNCACHE_SOCKET", str(tmp_path / "absent"))
    with pytest.raises(kerncache.DaemonError):
        kerncache.get_or_lease("test", salt)
    monkeypatch.delenv("KERNCACHE_STRICT")
    assert kerncache.get_or_produce("test", salt, lambda: {"a": b"1"}) == {"a": b"1"}


def test_a_stopped_daemon_costs_one_wait(python, own_daemon):
    code = """
        import sys, time, kerncache
        for key in "abc":
            started = time.monotonic()
            kerncache.get_or_produce("test", key, lambda: {"file": b""}, timeout=0.5)
            print(int(time.monotonic() - started >= 0.5), flush=True)
            sys.stdin.readline()
    """
    stopped = own_daemon()
    rank = python(code, KERNCACHE_SOCKET=stopped.socket, KERNCACHE_STRICT="")
    rank.read()
    stopped.daemon.send_signal(signal.SIGSTOP)
    try:
        rank.write()
        assert rank.read() == 1
        rank.finish()
    finally:
        stopped.daemon.send_signal(signal.SIGCONT)
    assert rank.errors.count("kerncache:") == 1


def test_a_lease_outside_the_queue_neither_waits_for_a_place_nor_takes_one(python, own_daemon):
    strict = own_daemon("--jobs", "1", "--express-jobs", "no", "--max-queue", "1")

    def hold(key, **options):
        text = HOLDER.replace('os.environ["SALT"]', f"{key!r}, **{options}")
        return python(text, KERNCACHE_SOCKET=strict.socket)

    outside = hold("outside", queue=False)
    assert outside.read() == "leased"
    building = hold("building")
    assert building.read() == "leased"
    queued = hold("queued")
    strict.wait_stats(queued=1)

    heir = hold("outside", queue=False)
    strict.wait_stats(waiting=4)
    outside.signal(signal.SIGKILL)
    assert heir.read() == "leased"
    heir.write("group.add('f', b''); group.publish(); print(group.outcome)")
    assert heir.finish() == ["built"]
    assert hold("another", queue=False).finish() == ["leased"]

    assert strict.stats()["queued"] == 1
    building.finish()
    assert queued.read() == "leased"
