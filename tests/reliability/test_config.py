"""The configuration file."""

import re
import signal

import pytest
from harness import KERNCACHED, ROOT, wait_for

CLEAN = "max-size = 10G\njobs = 3\n"


def limits(world):
    stats = world.stats()
    return stats["max_size"], stats["workers"]


def test_the_shipped_file_lists_every_setting_with_its_default(world):
    tables = (ROOT / "daemon/core/settings.def").read_text()
    defaults = dict(re.findall(r'^SETTING\(\w+,\s*"([\w-]+)",\s*\w+,\s*"([^"]*)"', tables, re.M))
    shipped = (ROOT / "conf/kerncached.conf").read_text()
    assert dict(re.findall(r"^#([\w-]+) = ?(.*)$", shipped, re.M)) == defaults
    world.start("--config", world.write("all", re.sub(r"^#(?=[\w-]+ =)", "", shipped, flags=re.M)))
    assert limits(world)[0] == 10 << 30


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        ("# A comment\n" + CLEAN).replace("\n", "\r"),
        "\ufeff# A comment\n" + CLEAN,
        "\ufeff" + CLEAN.rstrip(),
        CLEAN.upper(),
        "[limits]\n  max_size=10 GB\n\tjobs: 3\n",
        "max-size = '10GiB' # plenty\njobs = 3 ; of 4\n#" + "long " * 5000,
    ],
    ids=["crlf", "cr", "bom-comment", "bom", "upper", "indented", "quoted"],
)
def test_files_as_people_save_them(world, text):
    world.start("--config", world.write("my settings.conf", text.replace("10", "12")))
    assert limits(world) == (12 << 30, 3)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("max-sise = 1G", "'max-sise' is no setting"),
        ("max-age = soon", "max-age: 'soon' is not a duration"),
        ("min-free = 1,5G", "min-free: '1,5G' is not a size"),
        ("max-entries = -1", "max-entries: '-1' is not a whole number"),
        ("build-timeout = 0", "build-timeout: it must be more than 0"),
        ("jobs = 4", "jobs was set on line 2 already"),
        ("just words", "this is not of the form"),
        ("j\0o\0b\0s\0", "this is not UTF-8"),
    ],
)
def test_a_bad_line_is_named_and_stops_the_start(world, line, cause):
    done = world.run(KERNCACHED, "--config", world.write("bad.conf", CLEAN + line), status=1)
    assert f"bad.conf: line 3: {cause}" in done.stderr


def test_a_missing_file_and_a_bad_flag(world):
    assert "gone: No such file" in world.run(KERNCACHED, "--config", "gone", status=1).stderr
    assert "--max-size: 'big'" in world.run(KERNCACHED, "--max-size", "big", status=2).stderr


def test_flags_override_the_file_and_a_bad_reload_keeps_the_settings(world):
    world.start("--jobs", 5, "--config", world.write("settings", CLEAN))
    assert limits(world) == (10 << 30, 5)
    for text, logged in (("max-size = 2G", "reloaded"), ("max-size = 3G\nbogus = 1", "line 2")):
        world.write("settings", text)
        world.daemon.send_signal(signal.SIGHUP)
        wait_for(lambda logged=logged: logged in world.log.read_text(), "the reload")
        assert limits(world) == (2 << 30, 5)
