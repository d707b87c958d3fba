"""What no manifest could vouch for is built each time, and the outcome says why."""

import os
import socket

import pytest
from harness import built, returning


def check_uncached(kc, reason, detail, *arguments, **options):
    for _ in range(2):
        module = kc.build(*arguments, **options)
        assert module.outcome == "uncached" and detail in module["reason"]
        assert module.value
    stats = kc.stats()
    assert (stats["entries"], stats["builds"], stats["uncached"][reason]) == (0, 2, 2)


@pytest.mark.parametrize("macro", ["__TIME__", "__DATE__", "__TIMESTAMP__"])
def test_a_time_macro(kc, macro):
    kc.write("a.c", returning(f"{macro}[0]"))
    check_uncached(kc, "time_macro", macro, "a.c")


def test_a_time_macro_in_a_flag_or_a_sent_source(kc):
    kc.write("a.c", returning("T[0]"))
    assert kc.build("a.c", "--", "-DT=__TIME__").outcome == "uncached"
    assert kc.build("-", input=returning("__TIME__[0]")).outcome == "uncached"


def test_a_time_macro_in_a_comment_is_no_reason(kc):
    kc.write("a.c", returning(1, "/* never __TIME__ */ // nor __DATE__"))
    assert kc.build("a.c").outcome == "built"


def test_source_date_epoch_counts_only_for_a_compiler_that_obeys_it(kc):
    kc.write("a.c", returning("__TIME__[7] - '0'"))
    for epoch, outcome in ((3, "built"), (3, "hit"), (4, "built")):
        module = kc.build("a.c", env={"SOURCE_DATE_EPOCH": epoch})
        assert (module.outcome, module.value) == (outcome, epoch)
    deaf = kc.script("cc", 'unset SOURCE_DATE_EPOCH\nexec gcc "$@"')
    module = kc.build("--compiler", deaf, "a.c", env={"SOURCE_DATE_EPOCH": 3})
    assert module.outcome == "uncached" and "ignores SOURCE_DATE_EPOCH" in module["reason"]


def test_kernel_state(kc):
    kc.write("a.c", returning(1))
    kc.script("cc", 'read -r up < /proc/uptime\nexec gcc "$@"')
    check_uncached(kc, "special_file", "/proc/uptime", "--compiler", "./cc", "a.c")


def test_a_fifo(kc):
    kc.write("a.c", returning(1))
    os.mkfifo(kc.dir / "pipe")
    kc.script("cc", 'exec 5<> pipe\nexec gcc "$@"')
    check_uncached(kc, "special_file", "pipe", "--compiler", "./cc", "a.c")


def test_a_connection_to_a_server(kc):
    kc.write("a.c", returning(1))
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        kc.write("cc", f'#!/bin/bash\n: > /dev/tcp/127.0.0.1/{port}\nexec gcc "$@"\n').chmod(0o755)
        check_uncached(kc, "connection", "socket", "--compiler", "./cc", "a.c")


def test_waiters_for_an_uncacheable_build_get_their_own(kc):
    gate = kc.gate()
    kc.write("a.c", returning("__TIME__[0]"))
    builds = [kc.start_build("--compiler", gate.path, "a.c") for _ in range(3)]
    kc.wait_stats(waiting=3)
    gate.open()
    assert len({built(build).path for build in builds}) == 3


def test_the_cache_can_be_switched_off(world):
    world.write("a.c", returning(5))
    module = world.build("a.c", env={"KERNCACHE_DISABLE": 1})
    assert (module.outcome, module.value) == ("uncached", 5)
    assert not list(world.tmp.glob("kerncache-build-*"))


def test_a_rebuild_can_be_forced(kc):
    kc.write("a.c", returning(5))
    first, second = kc.build("a.c"), kc.build("a.c", env={"KERNCACHE_RECACHE": 1})
    assert second.outcome == "built" and first.value == 5
    assert kc.build("a.c").path == second.path != first.path
    assert kc.stats()["entries"] == 1
