"""Each system call is recorded, is harmless, or keeps the build from being stored."""

import json
import os
import re
import socket
import subprocess

import pytest
from harness import BUILD, KERNCACHE, returning

RUNNER = BUILD / "libexec" / "kerncache" / "kerncache-runner"
RESTRICTED = BUILD / "tests" / "restricted"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture(params=["seccomp", "ptrace", "ptrace without a filter"])
def call(request, launch, c_program):
    """Runs one case of calls.c under each tracer."""
    prefix = [RESTRICTED, "no-seccomp"] if "without" in request.param else []
    env = {"KERNCACHE_TRACER": request.param.split()[0]}
    launch.world.write("in", "1")
    return lambda *words: launch.watch(*prefix, KERNCACHE, c_program("calls"), *words, env=env)


def table():
    lines = subprocess.check_output([RUNNER, "--system-calls"], text=True).splitlines()
    rows = [line.split("\t") for line in lines]
    assert all(why for *_, why in rows)
    assert len({name for name, *_ in rows}) == len(rows)
    return {name: int(number) for name, number, *_ in rows}


def calls_in(header, *flags):
    macros = subprocess.check_output(
        ["gcc", "-E", "-dM", "-include", header, *flags, "-xc", os.devnull], text=True
    )
    found = dict(re.findall(r"#define __NR_(\w+) (\w+)", macros))
    return {name: found[name] for name in found.keys() - {"syscalls", "arch_specific_syscall"}}


def test_each_call_of_the_installed_headers_has_a_row():
    rows = table()
    native = calls_in("asm/unistd.h")
    assert len(native) > 280
    assert not native.keys() - rows.keys()
    assert not {name for name, n in native.items() if n.isdigit() and rows[name] != int(n)}
    wanted_by_aarch64 = ["RENAMEAT", "NEW_STAT", "SET_GET_RLIMIT", "SYS_CLONE3", "MEMFD_SECRET"]
    generic = calls_in("asm-generic/unistd.h", *(f"-D__ARCH_WANT_{w}" for w in wanted_by_aarch64))
    assert not generic.keys() - rows.keys()
    assert set(range(424, 473)) <= set(rows.values())


def test_calls_that_no_row_can_hold_are_refused(call, kc):
    kc.write("other", "2")
    outsider = kc.spawn("sleep", "600")
    server = kc.cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    server.bind(str(kc.dir / "server"))
    expected = {
        ("number", "400"): "no_tracing",
        ("number", "1000"): "no_tracing",
        ("getxattr", "in"): "special_file",
        ("flistxattr", "in"): "special_file",
        ("statfs", "."): "special_file",
        ("fstatfs", "in"): "special_file",
        ("getflags", "in"): "special_file",
        ("try-flock", "in"): "special_file",
        ("getlk", "in"): "special_file",
        ("fsetxattr", "in"): "side_effect",
        ("fchmod", "in"): "side_effect",
        ("futimens", "in"): "side_effect",
        ("fchown", "in"): "side_effect",
        ("exchange", "in"): "side_effect",
        ("kill", outsider.pid): "side_effect",
        ("renice", outsider.pid): "side_effect",
        ("in-root", "/in"): "no_tracing",
        ("filter",): "no_tracing",
        ("unshare",): "no_tracing",
        ("datagram", "server"): "connection",
        ("shm",): "connection",
    }
    assert {case: call(*case).outcome for case in expected} == expected


def test_harmless_uses_of_the_same_calls_are_stored(call):
    for case in [("flock", "in"), ("kill-own",), ("getxattr", "missing"), ("statfs", "missing")]:
        assert [call(*case).outcome for _ in range(2)] == ["built", "hit"], case


def test_inputs_that_are_reached_through_a_descriptor(call, kc):
    kc.write("one/in", "1")
    kc.write("two/in", "2")
    link = kc.dir / "link"
    link.symlink_to("one")

    def switch_link():
        link.unlink()
        link.symlink_to("two")

    changes = {
        ("list", "one"): lambda: kc.write("one/more", ""),
        ("empty-path", "late"): lambda: kc.write("late", ""),
        ("below", "link"): switch_link,
    }
    for case, change in changes.items():
        before = call(*case)
        assert (before.outcome, call(*case).outcome) == ("built", "hit")
        change()
        assert call(*case).stdout != before.stdout, case


def test_a_path_with_at_empty_path_counts_in_a_compiler_too(kc, c_program):
    kc.script("cc", f'exec gcc -DN="$({c_program("calls")} empty-path late)" "$@"')
    kc.write("m.c", returning("N"))
    assert kc.build("--compiler", "./cc", "m.c").value == -2
    assert kc.build("--compiler", "./cc", "m.c").outcome == "hit"
    kc.write("late", "")
    assert kc.build("--compiler", "./cc", "m.c").value == 0


def test_tar_sees_a_new_file(launch, kc):
    kc.write("folder/a", "")
    command = ["sh", "-c", "tar --numeric-owner -cf - folder | tar -tf - | sort"]
    assert [launch(*command).outcome for _ in range(2)] == ["built", "hit"]
    kc.write("folder/b", "")
    assert launch(*command).stdout.split() == ["folder/", "folder/a", "folder/b"]


def test_find_sees_a_file_become_a_link(launch, kc):
    file = kc.write("folder/a", "")
    command = ["find", "folder", "-type", "f"]
    assert [launch(*command).outcome for _ in range(2)] == ["built", "hit"]
    file.unlink()
    file.symlink_to("b")
    assert launch(*command).stdout == ""


def test_a_folder_that_is_entered_through_a_link(launch, kc):
    for name in ("one", "two"):
        kc.write(f"{name}/in", name)
        (kc.dir / "link").unlink(missing_ok=True)
        (kc.dir / "link").symlink_to(name)
        assert launch("sh", "-c", "cd link && cat in").stdout == name


def test_a_link_into_proc(launch, kc):
    (kc.dir / "link").symlink_to("/proc/uptime")
    assert launch("cat", "link").outcome == "special_file"


@pytest.mark.parametrize(("option", "mode"), [("-w", 0o444), ("-r", 0o200)])
def test_a_permission_that_is_only_tested(world, option, mode):
    """Root may do anything, so as root the commands run without that capability."""
    rights = "-dac_override,-dac_read_search"
    prefix = ["setpriv", f"--bounding-set={rights}"] if os.geteuid() == 0 else []
    world.start()
    file = world.write("file", "")
    command = [*prefix, KERNCACHE, "sh", "-c", f"test {option} file && echo yes || echo no"]
    assert [world.run(*command).stdout for _ in range(2)] == ["yes\n", "yes\n"]
    assert world.stats()["hits"] == 1
    file.chmod(mode)
    assert world.run(*command).stdout == "no\n"


@needs_root
def test_the_hosts_name_counts_only_where_it_can_show(launch, kc):
    if kc.run("unshare", "--uts", "true", status=None).returncode:
        pytest.skip("no namespaces here")
    kc.write("named", "#!/bin/bash\necho $HOSTNAME\n").chmod(0o755)
    kc.write("plain", "#!/bin/bash\nuname -m\n").chmod(0o755)
    elsewhere = ["unshare", "--uts", "sh", "-c", 'hostname other && exec "$@"', "-", KERNCACHE]
    for command, outcome in [("uname -n", "built"), ("./named", "built"), ("./plain", "hit")]:
        for _ in range(2):
            done = launch.watch("sh", "-c", 'exec "$@"', "-", KERNCACHE, *command.split())
        assert done.outcome == "hit"
        assert launch.watch(*elsewhere, *command.split()).outcome == outcome, command


@needs_root
def test_the_users_groups_count_where_they_can_show(launch):
    shown = [
        launch.watch("setpriv", f"--groups={group}", KERNCACHE, "id", "-G").stdout.split()[-1]
        for group in (4711, 4712)
    ]
    assert shown == ["4711", "4712"]


def test_a_descriptor_of_the_caller_counts_only_if_it_is_used(launch, kc):
    kc.write("in", "1")
    kc.write("m.c", returning(1))

    def with_descriptors(*command):
        return launch.watch("sh", "-c", 'exec "$@" 3<in 4>>log', "-", KERNCACHE, *command).outcome

    for use in ("cat <&3 >&2", "echo x >&4"):
        kc.script("step", f'{use}\nexec "$@"')
        assert with_descriptors("gcc", "-wrapper", "./step", "-S", "m.c") == "special_file"
    assert [with_descriptors("gcc", "-pipe", "-c", "m.c") for _ in range(2)] == ["built", "hit"]


def test_a_compiler_that_reads_its_input_unasked(launch, kc):
    kc.write("m.c", returning("N"))
    kc.script("step", 'read -r line\necho "$line" >&2\nexec "$@"')
    for text in "12":
        done = launch("gcc", "-wrapper", "./step", "-DN=1", "-S", "m.c", input=f"{text}\n")
        assert done.stderr == f"{text}\n"


def test_a_wrapper_with_everyday_tools_is_stored(kc):
    steps = [
        'dir=$(mktemp -d) && mkdir "$dir/a" && cp m.c "$dir/a" && sed -i s/1/2/ "$dir/a/m.c"',
        'install -m 644 m.c "$dir/b" && mv "$dir/b" "$dir/c" && find "$dir" > /dev/null',
        'rm -r "$dir" && uname -m > /dev/null && timeout 60 gcc "$@"',
    ]
    kc.script("cc", " &&\n".join(steps))
    kc.write("m.c", returning(1))
    results = [kc.build("--compiler", "./cc", "m.c") for _ in range(2)]
    assert [result.outcome for result in results] == ["built", "hit"], json.dumps(results)


def test_a_chosen_time_counts_only_if_it_leaves_the_temporary_folder(launch, kc):
    kc.write("m.c", "int main(void) { return 0; }\n")
    assert [launch("gcc", "-flto=2", "m.c").outcome for _ in range(2)] == ["built", "hit"]
    kc.script("cc", 'touch -d @1 "$TMPDIR/old" && mv "$TMPDIR/old" old && exec gcc "$@"')
    assert launch("./cc", "-c", "m.c").outcome == "side_effect"


def test_a_wrapper_that_runs_date_is_not_stored(launch, kc):
    kc.write("m.c", "long now = NOW;")
    wrapper = kc.write("x-gcc", '#!/bin/sh\nexec gcc -DNOW=$(date +%s%N) "$@"\n')
    wrapper.chmod(0o755)
    first, second = (launch(wrapper, "-E", "-P", "m.c") for _ in range(2))
    assert first.stdout.startswith("long now = ") and first.stdout != second.stdout


def test_reading_the_environment_from_proc_makes_every_variable_count(launch, kc):
    kc.write("m.c", "int v;")
    wrapper = kc.script("x-gcc", 'cat /proc/self/environ > seen; exec gcc "$@"')
    for value, outcome in [("1", "built"), ("1", "hit"), ("2", "built")]:
        assert launch(wrapper, "-c", "m.c", env={"SITE": value}).outcome == outcome
        assert f"SITE={value}\0" in (kc.dir / "seen").read_text()
        (kc.dir / "m.o").unlink()
