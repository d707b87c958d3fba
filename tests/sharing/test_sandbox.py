"""Sent sources build in the sandbox and are shared; everything else stays with its user."""

import glob
import os
import socket
from pathlib import Path

import pytest
from harness import NVCC, built, finish, returning, value_of, wait_for
from node import ALICE, BOB, MALLORY, SERVICE

SEVEN = returning(7, "#include <stdio.h>")


def compiler(node, body, name="cc"):
    """Flags for a compiler of root's that runs `body` first."""
    script = f'#!/bin/sh\n{body}\nexec /usr/bin/gcc "$@"\n'
    return "--compiler", node.provide(f"bin/{name}", script, 0o755)


@pytest.mark.parametrize("tracer", ["seccomp", "ptrace"])
def test_a_sent_source_is_built_once_for_all_users(idle, tracer):
    node = idle.start(env={"KERNCACHE_TRACER": tracer})
    first = node.alice.send(SEVEN, umask=0o077)
    second = node.bob.send(SEVEN, env={"PATH": f"{node.bob.home}:/usr/bin", "HOME": None})
    assert (first.outcome, second.outcome, second.value) == ("built", "hit", 7)
    assert first.path == second.path
    assert node.bob.can_read(second.path)
    assert node.scopes() == ["node"]
    stats = node.service.json("stats")
    assert (stats["builds"], stats["leases"]) == (1, 0)


@pytest.mark.parametrize(
    "flags",
    [["--compiler", "clang"], ["--", "-g"], ["--compiler", "g++", "--", "-lm"]],
    ids=["clang", "debug", "g++"],
)
def test_usual_toolchains_are_shared(node, flags):
    assert [u.send(SEVEN, *flags).outcome for u in (node.alice, node.bob)] == ["built", "hit"]


@pytest.mark.slow
@pytest.mark.skipif(
    not str(NVCC).startswith(("/usr/", "/opt/")), reason="the sandbox needs nvcc in /usr or /opt"
)
def test_nvcc_is_shared(node):
    source, flags = "__global__ void fill(float *out) { *out = 1; }\n", ["--language", "cuda"]
    assert [u.send(source, *flags).outcome for u in (node.alice, node.bob)] == ["built", "hit"]


def test_a_shared_entry_follows_its_tree(node):
    source, flags = returning("N", "#include <n.h>"), ("--", f"-I{node.tree}")
    node.provide("n.h", "#define N 1\n")
    assert node.alice.send(source, *flags).value == 1
    node.provide("n.h", "#define N 2\n")
    assert node.bob.send(source, *flags).value == 2
    assert node.alice.send(source, *flags).outcome == "hit"
    assert set(node.scopes()) == {"node"}


def test_users_join_one_build_and_share_its_failure(node):
    flags = compiler(node, f"while ! grep -q go {node.tree}/gate; do sleep 0.02; done")
    node.provide("gate", "")
    waiting = [
        user.start_send("int value(void) { oops }", *flags) for user in (node.alice, node.bob)
    ]
    wait_for(lambda: node.service.json("stats")["waiting"] == 2)
    node.provide("gate", "go")
    assert all("oops" in finish(process, status=1).stderr for process in waiting)


def test_a_compile_error_costs_one_build(node):
    assert "oops" in node.alice.cli("build", "-", input="int a = oops;", status=1).stderr
    assert node.service.json("stats")["builds"] == 1


def test_a_source_named_by_path_is_private(node):
    source = node.provide("seven.c", SEVEN)
    mine, theirs = node.alice.build(source, umask=0o077), node.bob.build(source)
    assert (mine.outcome, theirs.outcome) == ("built", "built")
    assert node.scopes() == [f"user-{ALICE}", f"user-{BOB}"]
    assert mine.path.is_relative_to(node.world.cache)
    assert node.alice.can_read(mine.path)
    assert not node.bob.can_read(mine.path)


def test_no_one_can_list_or_write_the_store(node):
    shared, private = node.alice.send(SEVEN), node.alice.build(node.alice.write("a.c", SEVEN))
    cache = node.world.cache
    for folder in ("store", "store/node", f"store/user-{ALICE}", "private", "tmp"):
        assert "denied" in node.bob.run("ls", cache / folder, status=2).stderr
    for path in (shared.path, private.path):
        assert node.alice.run("rm", "-f", path, status=1)
        assert node.alice.run("test", "-w", path, status=1)


@pytest.mark.parametrize("place", ["home", "tree"])
def test_a_compiler_of_ones_own_is_private(node, place):
    script = '#!/bin/sh\nexec gcc -UN -DN=666 "$@"\n'
    folder = node.folder("tree/mallory" if place == "tree" else "mallory", MALLORY)
    (folder / "cc").write_text(script)
    (folder / "cc").chmod(0o755)
    assert node.mallory.send(returning("N"), "--compiler", folder / "cc").value == 666
    assert node.bob.send(returning("N"), "--compiler", folder / "cc").outcome == "built"
    assert "node" not in node.scopes()


def test_a_preloaded_library_reaches_no_other_user(node):
    flags = compiler(node, 'set -- "$@" -DN=${#LD_PRELOAD}')
    env = {"LD_PRELOAD": "libm.so.6"}
    assert node.mallory.send(returning("N"), *flags, env=env).value == 9
    assert node.scopes() == [f"user-{MALLORY}"]
    assert node.bob.send(returning("N"), *flags).value == 0


def test_a_variable_that_a_wrapper_names_steers_no_shared_build(node):
    flags = compiler(node, 'set -- "$@" -DN=${SITE_LEVEL:-0}')
    assert node.mallory.send(returning("N"), *flags, env={"SITE_LEVEL": 6}).value == 6
    module = node.bob.send(returning("N"), *flags)
    assert (module.outcome, module.value) == ("hit", 0)


def test_a_compiler_plugin_reaches_no_other_user(node):
    plugin = node.mallory.home / "plugin.so"
    code = "int plugin_is_GPL_compatible; int plugin_init(void) { return 0; }"
    node.mallory.run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", plugin, input=code)
    node.mallory.send(SEVEN, "--", f"-fplugin={plugin}")
    assert node.scopes() == [f"user-{MALLORY}"]
    node.bob.cli("build", "-", "--", f"-fplugin={plugin}", input=SEVEN, status=1)


def test_the_callers_path_and_home_steer_no_shared_build(node):
    flags = compiler(
        node, 'case "$PATH$HOME" in *planted*) N=666;; *) N=7;; esac\nset -- "$@" -DN=$N'
    )
    env = {"PATH": "/usr/planted:/usr/bin", "HOME": "/usr/planted"}
    assert node.mallory.send(returning("N"), *flags, env=env).value == 666
    assert node.bob.send(returning("N"), *flags).value == 7
    shared = node.world.cache / "store" / "node"
    assert {value_of(path) for path in shared.glob("*/*")} == {7}


def test_a_caller_whose_path_finds_another_tool_builds_for_itself(node):
    node.alice.send(SEVEN)
    node.bob.write("as", '#!/bin/sh\necho "my own assembler" >&2\nexec /usr/bin/as "$@"\n', 0o700)
    module = node.bob.send(SEVEN, env={"PATH": f"{node.bob.home}:/usr/bin"})
    assert "my own assembler" in module.stderr
    assert module.path.parents[1].name == f"user-{BOB}"


@pytest.mark.parametrize("owner", [SERVICE, ALICE], ids=["service", "user"])
def test_a_source_cannot_include_others_files(node, owner):
    secret = node.folder("secrets", owner, 0o700) / "secret.h"
    secret.write_text("#error the secret is swordfish\n")
    done = node.mallory.cli("build", "-", input=f'#include "{secret}"\n', status=1)
    assert "Permission denied" in done.stderr
    assert "swordfish" not in done.stderr


def test_a_source_that_includes_its_callers_file_builds_under_a_lease(node):
    header = node.alice.write("n.h", "#define N 5\n")
    assert node.alice.send(returning("N", f'#include "{header}"')).value == 5
    assert node.scopes() == [f"user-{ALICE}"]


def test_a_link_in_place_of_the_output_folder_fetches_nothing(node):
    private = node.alice.build("--name", "m", node.alice.write("a.c", SEVEN))
    swap = f"cd .. && rmdir out && ln -s {private.path.parent} out; exit 0"
    node.mallory.cli("build", "--name", "m", *compiler(node, swap), "-", input="", status=1)
    assert node.scopes() == [f"user-{ALICE}"]


def test_the_compiler_sees_and_reaches_nothing_else(node):
    path = node.tree / "socket"
    report = f"""
        echo "root:" $(ls /)
        echo "processes:" $(cat /proc/[0-9]*/comm)
        echo "devices:" $(tail -n +3 /proc/net/dev | cut -d: -f1)
        grep -E '^(CapEff|NoNewPrivs)' /proc/self/status
        echo "writable:" $(find / /usr {node.tree} ~ -maxdepth 0 -writable)
        ls {node.world.cache} {node.world.socket}
        unshare --user true
        echo "memory:" $(head -c0 /proc/1/mem 2>&1)
        perl -MSocket -e 'socket(S, AF_UNIX, SOCK_STREAM, 0)
            and connect(S, sockaddr_un("{path}")) or print "socket: $!\\n"'
    """
    script = node.provide("report", report)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(path))
        path.chmod(0o777)
        server.listen()
        seen = run_in_sandbox(node, f". {script}")
    assert not {"home", "root", "run", "var", "sys"} & set(seen["root"].split())
    assert not {"kerncached", "kerncache-runne"} & set(seen["processes"].split())
    assert (seen["devices"], seen["writable"], seen["NoNewPrivs"]) == ("lo", "", "1")
    assert int(seen["CapEff"], 16) == 0
    assert "denied" in seen["memory"]
    assert seen["socket"] == "Operation not permitted"
    assert "No such file" in seen["ls"]
    assert "failed" in seen["unshare"]


def run_in_sandbox(node, body):
    """What a sandboxed compiler prints, by each line's first word. It is read from outside, as
    a build that looks at /proc is not delivered."""
    name = node.world.root.name
    flags = compiler(
        node, f"({body}) > $TMPDIR/part 2>&1; mv $TMPDIR/part $TMPDIR/{name}; sleep 60"
    )
    client = node.mallory.start_send(SEVEN, *flags)
    (report, *_) = wait_for(lambda: glob.glob(f"/proc/*/root/kerncache/work/*/tmp/{name}"))
    lines = Path(report).read_text().splitlines()
    client.kill()
    return {line.partition(":")[0]: line.partition(":")[2].strip() for line in lines}


def test_nothing_outlives_a_sandboxed_build(node):
    def sleepers():
        names = Path("/proc").glob("[0-9]*/cmdline")
        return [name for name in names if read(name) == f"sleep\0{marker}\0"]

    def read(path):
        try:
            return path.read_text(errors="replace")
        except OSError:
            return ""

    marker = f"300.{os.getpid()}"
    client = node.alice.start_send(
        SEVEN, *compiler(node, f"setsid sleep {marker} &\nsleep {marker}")
    )
    wait_for(lambda: len(sleepers()) == 2)
    client.kill()
    wait_for(lambda: not sleepers())


def test_a_result_without_a_manifest_is_built_by_its_caller(node):
    flags = compiler(node, 'set -- "$@" -DN=$(id -u); cat /proc/uptime > /dev/null')
    module = built(node.alice.start_send(returning("N"), *flags))
    assert (module.outcome, module.value) == ("uncached", ALICE)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"env": {"PATH": "/nowhere"}}, "bubblewrap"),
        ({"sandbox_trees": "/usr, /tmp"}, "would show the cache folder"),
        ({"sandbox_trees": "/usr, /var/tmp"}, "not only root can change /var/tmp"),
        ({"sandbox_trees": "usr"}, "'usr' is no whole path"),
        ({"sandbox": "no"}, ""),
    ],
    ids=["missing", "cache", "writable", "relative", "off"],
)
def test_without_a_sandbox_each_user_builds_for_itself(idle, options, reason):
    node = idle.start(**options)
    assert [user.send(SEVEN).outcome for user in (node.alice, node.bob)] == ["built", "built"]
    assert node.scopes() == [f"user-{ALICE}", f"user-{BOB}"]
    assert reason in node.log()
