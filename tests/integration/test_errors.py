"""Bad input gets a message that names the cause, and leaves no entry."""

import pytest
from harness import KERNCACHED, finish, returning


def refused(kc, *arguments, status=1, **options):
    done = kc.cli("build", *arguments, status=status, **options)
    assert not done.stdout and kc.stats()["entries"] == 0
    return done.stderr


def test_every_waiter_gets_the_compilers_own_text(kc):
    gate = kc.gate()
    kc.write("a.c", returning("undeclared"))
    plain = kc.run("gcc", "-c", "a.c", status=1).stderr
    clients = [kc.start_build("--compiler", gate.path, "a.c") for _ in range(8)]
    kc.wait_stats(waiting=8)
    gate.open()
    for client in clients:
        assert (
            finish(client, status=1).stderr
            == f"{plain}kerncache: {gate.path} exited with status 1\n"
        )
    assert len(gate.pids()) == 1
    refused(kc, "--compiler", gate.path, "a.c")
    assert len(gate.pids()) == 2, "a failure is not remembered"
    kc.write("a.c", returning(1))
    assert kc.build("--compiler", gate.path, "a.c").value == 1


def test_a_waiter_that_has_the_header_does_not_share_the_failure(kc):
    gate = kc.gate()
    kc.write("has/v.h", "#define V 3\n")
    clients = []
    for folder in ("lacks", "has"):
        source = kc.write(f"{folder}/a.c", returning("V", '#include "v.h"'))
        clients.append(kc.start_build("--compiler", gate.path, "a.c", cwd=source.parent))
        kc.wait_stats(waiting=len(clients))
    gate.open()
    assert [finish(client, status=None).returncode for client in clients] == [1, 0]


def test_warnings_are_replayed_on_a_hit(kc):
    kc.write("a.c", returning(1, "#warning \xe9").encode("latin-1"))
    first, second = (kc.cli("build", "a.c", text=False) for _ in range(2))
    assert b"warning: #warning" in first.stderr and second.stderr == first.stderr
    assert kc.stats()["hits"] == 1


def test_a_missing_header_is_named_and_can_be_installed(kc):
    kc.write("a.c", returning("V", "#include <Python.h>"))
    assert "Python.h: No such file" in refused(kc, "a.c", "--", "-Iinclude")
    kc.write("include/Python.h", "#define V 4\n")
    assert kc.build("a.c", "--", "-Iinclude").value == 4


def test_the_linkers_own_line(kc):
    kc.write("a.c", returning(1))
    assert "cannot find -lnot_cuda" in refused(kc, "a.c", "--", "-lnot_cuda")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.c"], "gone.c: No such file"),
        (["folder.c"], "folder.c: Is a directory"),
        (["a.f90"], "a.f90 has an unknown extension"),
        (["--compiler", "/no/such/cc", "a.c"], "/no/such/cc does not exist"),
        (["--compiler", "no-such-cc", "a.c"], "no-such-cc was not found in PATH"),
        (["--compiler", "./a.c", "a.c"], "./a.c is not an executable file"),
        (["--compiler", "./orphan", "a.c"], "orphan: No such file"),
        (["--compiler", "true", "a.c"], "exited with status 0, but wrote no output"),
        (["--compiler", "./crash", "a.c"], "killed by signal 11"),
        *((["--name", n, "a.c"], "not a plain file name") for n in ("../x", "a/b", "", "..")),
    ],
)
def test_a_bad_request(kc, arguments, cause):
    kc.write("a.c", returning(1))
    kc.write("folder.c/x", "")
    kc.write("orphan", "#!/no/such/shell\n").chmod(0o755)
    kc.script("crash", "kill -SEGV $$")
    assert cause in refused(kc, *arguments)


def test_no_compiler_at_all_names_the_variable(kc):
    kc.write("a.cpp", "")
    assert "set CXX" in refused(kc, "a.cpp", env={"PATH": kc.dir})
    assert "CXX: the compiler nope" in refused(kc, "a.cpp", env={"CXX": "nope"})


def test_a_source_past_the_limit(kc):
    assert "limit of 50331648 bytes" in refused(kc, "-", input=" " * (49 << 20))


@pytest.mark.parametrize("arguments", [[], ["--bogus", "a.c"], ["-O2", "a.c"], ["a.c", "--name"]])
def test_wrong_usage(kc, arguments):
    assert "Usage: kerncache build" in refused(kc, *arguments, status=2)


def test_no_daemon_on_the_chosen_socket(world):
    world.write("a.c", returning(1))
    for command in (["build", "a.c"], ["stats"], ["stop"]):
        assert f"no daemon: {world.socket}" in world.cli(*command, status=1).stderr
    assert not list(world.home.iterdir()), "none may be started"


def test_help_and_version(world):
    assert (
        "build" in world.cli("--help").stdout
        and "--compiler" in world.cli("build", "--help").stdout
    )
    assert "--cache-dir" in world.run(KERNCACHED, "--help").stdout
    release = world.cli("--version").stdout.split()[1]
    assert world.run(KERNCACHED, "--version").stdout == f"kerncached {release}\n"
    world.cli(status=2)
    world.run(KERNCACHED, "--bogus", status=2)
