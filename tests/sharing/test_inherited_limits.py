"""A daemon that starts on demand does not hand its first caller's limits to other callers."""

import fcntl
import os

import pytest
from harness import built, returning, wait_for
from node import User

LIMITS = {
    "file-size": ["prlimit", "--fsize=2097152"],
    "cpu-time": ["prlimit", "--cpu=600"],
    "open-files": ["prlimit", "--nofile=200"],
    "stack": ["prlimit", "--stack=1048576:"],
    "nice": ["nice", "-n", "7"],
    "scheduling": ["chrt", "--batch", "0"],
    "io-class": ["ionice", "-c", "3"],
    "affinity": ["taskset", "-c", str(min(os.sched_getaffinity(0)))],
    "oom-score": ["choom", "-n", "900", "--"],
    "umask": ["sh", "-c", 'umask 077; exec "$@"', "sh"],
    "no-new-privs": ["setpriv", "--no-new-privs"],
}
REPORT = """ulimit -Hf; ulimit -Ht; ulimit -s; [ "$(ulimit -Hn)" -gt 200 ] && echo many files
nice; chrt -p $$ | cut -d: -f2; ionice; nproc; cat /proc/self/oom_score_adj; umask"""
BIG = "char big[3 << 20] = {1};\n"


@pytest.fixture(params=["root", "ordinary"])
def user(idle, request):
    user = User(idle, 0) if request.param == "root" else idle.alice
    user.env["KERNCACHE_SOCKET"] = None
    yield user
    user.prefix = []
    user.cli("stop", status=None)


def socket_identity(user):
    path = user.home / ".cache/kerncache/private/socket"
    return user.run("stat", "-c", "%i %z", path).stdout


def start_under(user, prefix):
    user.prefix = prefix
    user.cli("stats")
    user.prefix = []


def limits_of_a_build(user):
    compiler = user.write("report-cc", f'#!/bin/sh\n({REPORT}) >&2\nexec gcc "$@"\n', 0o700)
    return user.build("--compiler", compiler, user.write("a.c", returning(1))).stderr


def test_a_build_has_its_own_callers_limits(user):
    start_under(user, [word for prefix in LIMITS.values() for word in prefix])
    expected = user.run("sh", "-c", REPORT).stdout
    assert expected in limits_of_a_build(user)


@pytest.mark.parametrize("limit", ["file-size", "nice", "no-new-privs"])
def test_the_daemon_sheds_a_limit_or_gives_way(user, limit):
    def limits_of(pid):
        script = f"grep 'file size' /proc/{pid}/limits | head -1; cut -d' ' -f19 /proc/{pid}/stat"
        return user.run("sh", "-c", f"{script}; grep NoNewPrivs /proc/{pid}/status").stdout

    start_under(user, LIMITS[limit])
    user.write("big.c", BIG)
    assert [user.build("big.c").outcome for _ in range(2)] == ["built", "hit"]
    pid = user.cli("doctor", status=None).stdout.split("served by pid ")[1].split()[0]
    assert limits_of(pid) == limits_of("self")


def test_callers_with_equal_or_narrower_limits_keep_the_daemon(user):
    start_under(user, LIMITS["cpu-time"])
    first = socket_identity(user)
    for number, more in enumerate(([], LIMITS["nice"], LIMITS["file-size"])):
        user.prefix = LIMITS["cpu-time"] + more
        assert user.send(returning(number)).outcome == "built"
    assert socket_identity(user) == first


def test_a_busy_daemon_stays_and_leaves_the_build_to_a_wider_caller(user):
    user.run("mkdir", "-p", ".config/kerncache")
    user.write(".config/kerncache/kerncached.conf", "jobs = 2")
    narrow = LIMITS["cpu-time"] + LIMITS["nice"] + LIMITS["no-new-privs"]
    start_under(user, narrow)
    first = socket_identity(user)
    gated = user.write("gated-cc", '#!/bin/sh\nflock -s "$0" true\nexec gcc "$@"\n', 0o700)
    with gated.open() as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        user.prefix = narrow
        running = user.start_send(returning(2), "--compiler", gated)
        user.prefix = []
        wait_for(lambda: user.json("stats")["running"], "the narrow caller's build")
        assert user.run("sh", "-c", REPORT).stdout in limits_of_a_build(user)
    assert built(running).value == 2
    assert socket_identity(user) == first
