"""Where seccomp notification is missing, ptrace sees the same; where nothing can, it says so."""

import platform
import signal

import pytest
from harness import BUILD, KERNCACHE, built, is_alive, returning, wait_for

RUNNER = BUILD / "libexec" / "kerncache" / "kerncache-runner"
RESTRICTED = BUILD / "tests" / "restricted"
PTRACE = {"KERNCACHE_TRACER": "ptrace"}


@pytest.mark.parametrize(
    ("prefix", "chosen", "status", "answer"),
    [
        ([], None, 0, "seccomp\n" if platform.machine() == "x86_64" else "ptrace\n"),
        ([], "PTRACE", 0, "ptrace\n"),
        ([], "strace", 1, "KERNCACHE_TRACER is 'strace', not auto, seccomp or ptrace"),
        ([RESTRICTED, "listener"], None, 0, "ptrace\n"),
        ([RESTRICTED, "no-readv"], None, 0, "ptrace\n"),
        ([RESTRICTED, "no-seccomp"], None, 0, "ptrace\n"),
        ([RESTRICTED, "no-seccomp"], "seccomp", 1, "Function not implemented"),
        ([RESTRICTED, "no-tracing"], None, 1, "ptrace: Operation not permitted"),
    ],
)
def test_the_probe_names_the_tracer(world, prefix, chosen, status, answer):
    done = world.run(*prefix, RUNNER, "--probe", env={"KERNCACHE_TRACER": chosen}, status=status)
    assert answer in done.stdout


@pytest.mark.parametrize("host", ["listener", "no-readv", "no-seccomp"])
def test_results_stay_fresh_without_seccomp_notification(world, host):
    world.start(prefix=[RESTRICTED, host])
    world.write("m.c", returning("N", "#include <n.h>"))
    world.write("late/n.h", "#define N 1\n")
    arguments = ["m.c", "--", "-Iearly", "-Ilate"]
    assert [world.build(*arguments).outcome for _ in range(2)] == ["built", "hit"]
    world.write("late/n.h", "#define N 2\n")
    assert world.build(*arguments).value == 2
    world.write("early/n.h", "#define N 3\n")
    assert world.build(*arguments).value == 3


def test_without_any_tracer_a_build_works_and_is_not_stored(world):
    no_leak_check = {"ASAN_OPTIONS": world.env["ASAN_OPTIONS"] + ":detect_leaks=0"}  # it traces
    world.start(prefix=[RESTRICTED, "no-tracing"], env=no_leak_check)
    module = world.build(world.write("m.c", returning(4)))
    assert (module.outcome, module.value) == ("uncached", 4)
    assert "ptrace" in module["reason"]


@pytest.mark.parametrize(
    "chosen", [None if platform.machine() == "x86_64" else "seccomp", "ptrace"]
)
def test_a_client_passes_its_choice_of_tracer_on(kc, chosen):
    compiler = kc.script("cc", 'grep TracerPid /proc/self/status >&2\nexec gcc "$@"')
    kc.write("m.c", returning(1))
    done = kc.run(KERNCACHE, compiler, "-c", "m.c", env={"KERNCACHE_TRACER": chosen})
    assert (done.stderr.split()[1] != "0") == (chosen == "ptrace")


def test_ptrace_passes_signals_on(world):
    world.start(env=PTRACE)
    compiler = world.script("cc", "trap 'echo caught' USR1\nkill -USR1 $$\nkill -SEGV $$")
    done = world.cli("build", "--compiler", compiler, world.write("m.c", ""), status=1)
    assert "caught" in done.stderr
    assert f"signal {signal.SIGSEGV.value}" in done.stderr


def test_ptrace_leaves_no_process_behind(world):
    world.start(env=PTRACE)
    compiler = world.script("cc", 'setsid sleep 300 &\necho $!\nexec gcc "$@"')
    module = built(world.start_build("--compiler", compiler, world.write("m.c", returning(1))))
    wait_for(lambda: not is_alive(int(module.stderr.split()[0])))
