"""Tracing does not change what a program does, and a message does not pass for a signal."""

import os
import platform
import shutil
import signal

import pytest
from harness import KERNCACHE, returning


@pytest.mark.parametrize("tracer", ["seccomp", "ptrace"])
@pytest.mark.parametrize(
    ("case", "printed", "outcome"),
    [
        ("storm", "0 calls failed", "built"),
        ("thread", "0 calls failed", "built"),
        ("child", "0 calls failed", "built"),
        ("fifo", "Interrupted system call", "special_file"),
        ("ignored", "0", "built"),
        ("handled", "-1", "built"),
        ("stop", "stopped 1, exited 7", "built"),
    ],
)
def test_a_program_with_a_handler(launch, kc, c_program, tracer, case, printed, outcome):
    os.mkfifo(kc.dir / "fifo")
    done = launch(c_program("signals"), case, env={"KERNCACHE_TRACER": tracer})
    storms = tracer == "seccomp" and case in ("storm", "thread", "child")
    if platform.machine() == "aarch64" and (storms or case == "ignored"):
        assert done.outcome == "no_tracing"  # no call can be restarted there
    else:
        assert (done.stdout.strip(), done.outcome) == (printed, outcome)


@pytest.mark.parametrize("case", ["traceme", "seize"])
def test_a_program_can_trace_its_child(launch, c_program, case):
    done = launch(c_program("signals"), case, env={"KERNCACHE_TRACER": "seccomp"})
    assert (done.stdout, done.outcome) == ("Success\n", "no_tracing")


def test_dash_finds_its_file_while_background_jobs_end(launch, kc):
    kc.write("there", "")
    probes = "i=0; while [ $i -lt 30 ]; do [ -e there ] || echo missed; i=$((i + 1)); done"
    done = launch("dash", "-c", f"for n in $(seq 150); do : & {probes}; done; wait")
    assert (done.stdout, done.outcome) == ("", "built")


def test_the_callers_mask_and_ignored_signals_reach_the_command(kc):
    def prepare():
        for number in (signal.SIGCHLD, signal.SIGHUP, signal.SIGUSR1):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    def masks(*prefix):
        """Of signals 1 to 31. glibc's posix_spawn() ignores its own two, which follow them."""
        done = kc.run(
            *prefix, "grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status", preexec_fn=prepare
        )
        return [int(mask, 16) % (1 << 31) for mask in done.stdout.split()[1::2]]

    assert masks(KERNCACHE) == masks()


def test_a_result_without_a_background_jobs_work_is_not_stored(launch, kc):
    kc.write("m.c", returning(1))
    kc.script("cc", 'sleep 600 &\nexec gcc "$@"')
    module = kc.build("--compiler", "./cc", "m.c")
    assert (module.outcome, module.value) == ("uncached", 1)
    assert "left a process running" in module["reason"]
    assert launch("sh", "-c", "(sleep 0.5; echo late > file) &").outcome == "side_effect"
    assert (kc.dir / "file").read_text() == "late\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_set_user_id_program(launch, kc):
    program = shutil.copy("/usr/bin/id", kc.dir / "as-other")
    os.chown(program, 4711, -1)
    os.chmod(program, 0o4755)
    assert launch(program, "-u").stdout == kc.run(program, "-u").stdout
    assert launch("sh", "-c", "./as-other -u").outcome == "no_tracing"


@pytest.mark.parametrize(
    "compiler", ['exec gcc "$@"', "echo Killed >&2; exit 1", "exit 137", "echo Killed; kill $$"]
)
def test_a_message_is_no_proof_of_a_lack_of_memory(kc, compiler):
    kc.script("cc", compiler)
    kc.write("m.c", "#error Killed\n")
    done = kc.cli("build", "--compiler", "./cc", "m.c", status=1)
    assert "lack of memory" not in done.stderr
    assert kc.stats()["retried"] == 0
