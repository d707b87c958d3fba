"""A release's commands, flags, settings, variables and JSON fields remain."""

import json
import re

import pytest
from harness import World, finish, returning
from kernel_inputs import write_kernel_inputs
from releases import CURRENT, assert_kept
from workload import fill, request_all, write_sources


def commands_of(world, version):
    """Each command in `--help`, with each of its flags and whether that takes a value."""
    version.use(world)
    commands = {}
    for command in re.findall(r"^  (\w+)  ", world.cli("--help").stdout, re.MULTILINE):
        text = world.cli(command, "--help").stdout
        commands[command] = {
            flag: bool(value)
            for flags, value in re.findall(r"^  ((?:-\w, )?--[\w-]+)( [A-Z])?", text, re.MULTILINE)
            for flag in flags.split(", ")
        }
    return commands


def test_commands_and_their_flags_remain(world, release):
    old, new = commands_of(world, release), commands_of(world, CURRENT)
    assert old["link"]["-o"] and not old["ls"]["--json"]
    assert_kept(old, new, "Commands")
    for command, flags in old.items():
        assert_kept(flags.items(), new[command].items(), f"Flags of `{command}`")
        # The help could still list a flag that the parser has lost. No daemon runs here.
        refusal = world.cli(command, "--no-such-flag", status=None).stderr
        for flag, takes_value in flags.items():
            said = world.cli(command, flag, *["1"] * takes_value, status=None).stderr
            assert said != refusal.replace("--no-such-flag", flag), said
    for flag in ("--version", "--links"):
        assert world.cli(flag).stdout


def test_the_daemons_flags_remain(world, release):
    def flags(version):
        text = world.run(version.build / "bin/kerncached", "--help").stdout
        return set(re.findall(r"(?:^  |, )(--[\w-]+)", text, re.MULTILINE))

    old = flags(release)
    assert {"--config", "--version", "--max-size"} <= old
    assert_kept(old, flags(CURRENT), "Daemon flags")


@pytest.mark.parametrize("way", ["--config", "--optional-config", "flags"])
def test_the_daemon_takes_every_setting_with_the_releases_default(world, release, way):
    sample = (release.source / "conf/kerncached.conf").read_text()
    settings = dict(re.findall(r"^#([\w-]+) = ?(.*)", sample, re.MULTILINE))
    listed = world.run(release.build / "bin/kerncached", "--help").stdout.partition("Settings")[2]
    assert settings and settings.keys() == set(re.findall(r"^  --([\w-]+)", listed, re.MULTILINE))
    settings |= {"socket": world.socket, "cache-dir": world.cache, "jobs": 5}
    if way == "flags":
        world.start(*(f"--{name}={value}" for name, value in settings.items()))
    else:
        lines = "".join(f"{name} = {value}\n" for name, value in settings.items())
        world.start(way, world.write("kerncached.conf", lines))
    assert world.stats()["workers"] == 5


def test_variables_remain(release):
    """Those that the release's manual names and its code holds are still in the code."""

    def names_in(paths):
        pattern = re.compile(rb"(?:KERNCACHE|AWS)_[A-Z0-9_]+")
        return {name for path in paths for name in pattern.findall(path.read_bytes())}

    def code(version):
        helpers = version.build / "libexec/kerncache"
        yield from version.build.glob("bin/*")
        yield from version.build.glob("lib/*.so")
        yield from helpers.glob("kerncache-*")
        yield from (helpers / "python/kerncache").resolve().rglob("*.py")
        yield from (version.build / "include/kerncache").resolve().rglob("*.h")

    manual = [*release.source.glob("docs/*.md"), *release.build.glob("share/man/*/*")]
    old = names_in(manual) & names_in(code(release))
    assert {b"KERNCACHE_SOCKET", b"KERNCACHE_STRICT", b"KERNCACHE_TRACE_DIR"} <= old
    assert_kept(old, names_in(code(CURRENT)), "Variables")


def fields_of(value, path):
    """Pairs of a path, such as ls[].key, and the type of what it holds."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from fields_of(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from fields_of(inner, f"{path}[]")
    yield path, "present"
    if value is not None:
        yield path, "number" if type(value) in (int, float) else type(value).__name__


def printed_fields(client, daemon):
    """Takes a cache through its life, and gathers the fields that every command prints."""
    fields = set()
    with World() as world:

        def ask(command, *arguments, **options):
            value = json.loads(world.cli(command, "--json", *arguments, **options).stdout)
            fields.update(fields_of(value, command))
            return value

        daemon.serve(world, "--jobs", 1)
        fill(world, client)
        write_sources(world, 8)
        request_all(world, client, 8)
        ask("build", "module.c", "--", "-Iinclude", "-DOTHER")
        assert ask("build", "-", input=returning("sizeof __TIME__"))["outcome"] == "uncached"

        gate = world.gate()
        waiters = [
            world.start_build("--compiler", gate.path, world.write(f"{name}.c", returning(1)))
            for name in ("running", "queued")
        ]
        gate.wait()
        world.wait_stats(waiting=2)
        ask("top", "--count", 1)
        ask("jobs", "--cancel", ask("jobs")[-1]["id"])
        gate.open()
        for waiter in waiters:
            finish(waiter, status=None)

        for command in ("stats", "ls", "why", "env", "keygen", "verify", "gc"):
            ask(command)
        ask("doctor", env={"NVCC": "/no/nvcc"}, status=None)
        ask("show", "--label", "*")
        ask("export", "--sign", "kerncache.key", "bundle")
        for command in ("pin", "unpin", "rm"):
            ask(command, "--all")
        ask("import", "bundle")
        metrics = world.cli("stats", "--prometheus").stdout
        fields.update((name, "metric") for name in re.findall(r"^\w+", metrics, re.MULTILINE))

        write_kernel_inputs(world)
        ask("link", "add.h", "-o", "out")
        ask("externs", "--lib-path", "libdevice.ll", "--lib-name", "libdevice", "--output", "stubs")
        ask("trace", "app.kctrace", "--daemon")
    return fields


@pytest.fixture(scope="session")
def released_fields(release):
    fields = printed_fields(release, release)
    with World() as world:
        commands = commands_of(world, release)
    with_json = {command for command, flags in commands.items() if "--json" in flags}
    assert not with_json - {path for path, _ in fields}, "printed_fields() must run these too"
    return fields


def test_json_fields_and_metrics_remain(released_fields):
    assert_kept(released_fields, printed_fields(CURRENT, CURRENT), "Fields")


def test_every_command_works_between_versions(released_fields, mixed):
    assert_kept(released_fields, printed_fields(*mixed), "Fields")
