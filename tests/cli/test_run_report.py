"""`kerncache run --report` prints the report, and the job cannot tell."""

import os
import pty
import signal
import subprocess
import sys

import pytest
from harness import finish, is_alive, returning, wait_for

# Prints each signal that it gets. Real-time signals are queued, so a double would show.
LISTENER = """
import os, signal
numbers = {signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGRTMIN, signal.SIGRTMAX}
signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
print(os.getpid(), flush=True)
while (number := signal.sigwait(numbers)) != signal.SIGRTMAX:
    print(int(number), flush=True)
"""


def listener(world, **options):
    command = [world.kerncache, "run", "--report", "--", sys.executable, "-c", LISTENER]
    process = world.spawn(*command, **options)
    return process, int(process.stdout.readline())


def state(pid):
    with open(f"/proc/{pid}/stat") as file:
        return file.read().rpartition(")")[2].split()[0]


def test_the_report_follows_the_job_on_standard_error(kc):
    kc.write("a.c", returning(1))
    script = "gcc -c a.c; cat; echo last >&2; exit 3"
    done = kc.cli("run", "--report", "--", "sh", "-c", script, input="text", status=3)
    assert done.stdout == "text"
    assert done.stderr.startswith("last\nkerncache report for job")
    assert done.stderr.partition("\n\n")[2] == kc.cli("report").stdout.partition("\n\n")[2]
    kc.cli("run", "--report", "--", "absent", status=127)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL, signal.SIGSEGV])
def test_a_job_that_a_signal_ends_is_seen_to_end_so(world, number):
    done = world.cli("run", "--report", "--", "sh", "-c", f"kill -{number} $$", status=-number)
    assert "kerncache report" in done.stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_the_job_gets_each_signal_once(world, send):
    process, _ = listener(world, start_new_session=True)
    for number in (signal.SIGRTMIN, signal.SIGINT, signal.SIGTERM, signal.SIGTERM, signal.SIGUSR1):
        send(process.pid, number)
        assert int(process.stdout.readline()) == number
    process.send_signal(signal.SIGRTMAX)
    assert process.stdout.read() == ""
    finish(process)


def test_ctrl_c_at_a_terminal_arrives_once(world):
    keyboard, terminal = pty.openpty()
    name = os.ttyname(terminal)

    def take_terminal():
        os.close(os.open(name, os.O_RDWR))

    process, _ = listener(world, start_new_session=True, preexec_fn=take_terminal)
    os.write(keyboard, b"\x03")
    assert int(process.stdout.readline()) == signal.SIGINT
    process.send_signal(signal.SIGRTMAX)
    assert process.stdout.read() == ""
    finish(process)
    os.close(keyboard)
    os.close(terminal)


def test_stopping_continuing_and_killing_reach_the_job(world):
    process, job = listener(world, process_group=0)
    process.send_signal(signal.SIGTSTP)
    _, status = os.waitpid(process.pid, os.WUNTRACED)
    assert (os.WSTOPSIG(status), state(job)) == (signal.SIGTSTP, "T")
    process.send_signal(signal.SIGCONT)
    process.send_signal(signal.SIGUSR1)
    assert int(process.stdout.readline()) == signal.SIGUSR1
    process.kill()
    wait_for(lambda: not is_alive(job), "the job to end")


def test_the_job_inherits_what_it_would_without_the_report(world):
    def unusual():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})

    command = ["grep", "-E", "^Sig(Blk|Ign)|^NSpgid", "/proc/self/status"]
    plain = world.run(*command, preexec_fn=unusual).stdout
    assert world.cli("run", "--report", "--", *command, preexec_fn=unusual).stdout == plain


def test_a_reader_sees_the_end_when_the_job_closes_its_output(world):
    command = [world.kerncache, "run", "--report", "--", "sh", "-c", "exec >&-; read line"]
    process = world.spawn(*command, stdin=subprocess.PIPE)
    assert process.stdout.read() == ""
    assert process.poll() is None
    finish(process, "\n")
