"""PyTorch's extension builds. These tests also run with PyTorch 2.11, whose lock is a file."""

import contextlib
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import KERNCACHE, World, is_alive, wait_for

pytestmark = pytest.mark.torch

LOADER = Path(__file__).parent / "programs/extension_loader.py"
SOURCE = '#include <answer.h>\nextern "C" int value() { return ANSWER; }\n'
NO_HOME = "/proc/self/fdinfo"  # in which not even root can write


class Load:
    """One call of load(), in a process group of its own."""

    def __init__(self, pid, log, result):
        self.pid, self.log, self._result = pid, log, result

    @property
    def is_done(self):
        return self._result.read_text().endswith("\n")

    @property
    def result(self):
        wait_for(lambda: self.is_done, "the load")
        return json.loads(self._result.read_text())

    @property
    def value(self):
        assert "error" not in self.result, self.result["error"]
        return self.result["value"]

    @property
    def warnings(self):
        return [line for line in self.log.read_text().splitlines() if "kerncache: " in line]

    def kill(self):
        """ninja gives each command a process group, so this goes by the session."""
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.getsid(int(entry.name)) == self.pid:
                    os.kill(int(entry.name), signal.SIGKILL)
        wait_for(lambda: not is_alive(self.pid), "the end of the load")


@pytest.fixture(scope="module")
def loader():
    with World() as world:
        command = [KERNCACHE, "run", "--", sys.executable, LOADER]
        yield world.spawn(*command, stdin=subprocess.PIPE, stderr=None)


@pytest.fixture
def load(loader, kc):
    """Starts a load of answer.cpp, with package/ as a system folder. Keywords are variables."""
    numbers, started = itertools.count(), []
    kc.write("answer.cpp", SOURCE)
    kc.write("package/answer.h", "#define ANSWER 1\n")

    def start(ldflags=(), **variables):
        number = next(numbers)
        log, result = kc.write(f"log{number}", ""), kc.write(f"result{number}", "")
        env = {"KERNCACHE_SOCKET": kc.socket, "KERNCACHE_STRICT": 1, "HOME": kc.home}
        env |= {"TMPDIR": kc.tmp, **variables}
        arguments = {
            "sources": ["answer.cpp"],
            "extra_cflags": [f"-isystem{kc.dir}/earlier", f"-isystem{kc.dir}/package"],
            "extra_ldflags": list(ldflags),
        }
        job = {"folder": kc.dir, "log": log, "result": result, "arguments": arguments}
        job["env"] = {name: str(value) for name, value in env.items()}
        print(json.dumps(job, default=str), file=loader.stdin, flush=True)
        started.append(Load(int(loader.stdout.readline()), log, result))
        return started[-1]

    yield start
    for each in started:
        if not each.is_done:
            each.kill()


def replace_keeping_mtime(path, text):
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_module_is_rebuilt_when_ninja_sees_no_change_and_only_then(kc, load):
    variables = {"CPATH": kc.dir / "nothing", "LIBRARY_PATH": kc.dir / "nothing"}
    first = load(**variables)
    assert first.value == 1
    module = Path(first.result["path"])
    built = module.stat().st_mtime_ns
    (kc.dir / "package/answer.h").touch()
    assert load(**variables).value == 1
    assert module.stat().st_mtime_ns == built

    kc.write("package/answer.h", "#define ANSWER 2\n")  # no depfile names a system header
    assert load(**variables).value == 2
    kc.write("earlier/answer.h", "#define ANSWER 3\n")
    assert load(**variables).value == 3
    replace_keeping_mtime(kc.dir / "answer.cpp", SOURCE.replace("ANSWER", "ANSWER + 1"))
    assert load(**variables).value == 4
    kc.write("other/answer.h", "#define ANSWER 5\n")
    assert load(CPATH=kc.dir / "other").value == 6


def test_a_module_that_came_from_the_store_is_linked_again_with_a_changed_library(kc, load):
    def archive(number):
        kc.write("part.c", f"int part(void) {{ return {number}; }}")
        kc.run("sh", "-c", "gcc -fPIC -c part.c && ar rcs libpart.a part.o")

    kc.write("package/answer.h", 'extern "C" int part();\n#define ANSWER part()\n')
    flags = [f"-L{kc.dir}", "-lpart"]
    archive(1)
    shutil.rmtree(Path(load(flags).result["path"]).parent)
    assert load(flags, CCACHE_RECACHE=1).value == 1  # PyTorch may have put ccache in front
    assert kc.stats()["hits"] >= 2
    archive(2)
    assert load(flags).value == 2


def test_a_broken_input_fails_the_build_and_a_missing_one_leaves_the_module_in_use(kc, load):
    header = kc.dir / "package/answer.h"
    assert load().value == 1
    header.unlink()
    kept = load(KERNCACHE_STRICT=0)
    assert kept.value == 1
    assert ["used as it was built" in line for line in kept.warnings] == [True]
    header.write_text("#error broken header\n")
    assert "broken header" in load().result["error"]


def test_a_fault_in_the_check_costs_one_warning(load):
    receipts = Path(load().result["path"]).parent / ".kerncache-receipts"
    shutil.rmtree(receipts)
    receipts.write_text("not a folder")
    second = load(KERNCACHE_STRICT=0)
    assert second.value == 1
    assert ["ninja alone decides" in line for line in second.warnings] == [True]


def test_a_live_build_is_waited_for_and_a_killed_one_is_taken_over(kc, load):
    gate = kc.gate("gate", "true")
    compiler = kc.script("c++", f'case "$*" in *answer.cpp*) {kc.dir}/gate;; esac\nexec g++ "$@"')
    gate.shut()
    holder = load(CXX=compiler)
    gate.wait()
    waiters = [load(CXX=compiler) for _ in range(2)]
    lock = next(kc.home.rglob("lock"))
    held = lock.stat().st_ino
    with pytest.raises(AssertionError):
        wait_for(lambda: lock.stat().st_ino != held or len(gate.pids()) > 1, timeout=1.5)
    holder.kill()
    gate.open()
    assert [waiter.value for waiter in waiters] == [1, 1]


def test_a_lock_that_pytorch_alone_left_behind_is_taken_over(load):
    (Path(load().result["path"]).parent / "lock").touch()
    assert load().value == 1


def test_an_unwritable_home_costs_one_warning(kc, load):
    job = load(HOME=NO_HOME, KERNCACHE_STRICT=0)
    assert job.value == 1
    assert ["PyTorch cannot write to" in line for line in job.warnings] == [True]
    assert Path(job.result["path"]).is_relative_to(kc.tmp)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become a user with no processes")
def test_a_build_that_meets_the_limit_on_processes_goes_on_with_one_job(kc):
    sources = [kc.write(f"part{n}.cpp", f"int part{n};").name for n in range(16)]
    code = f"""if True:
        from torch.utils.cpp_extension import load
        load("parts", {sources}, is_python_module=False)
    """
    uid = 2_000_000 + os.getpid()
    rights = ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]  # to reach root's Python
    limited = ["setpriv", f"--reuid={uid}", *rights, "prlimit", "--nproc=16"]
    for folder in (kc.dir, kc.home, kc.tmp):
        os.chown(folder, uid, -1)
    env = {"MAX_JOBS": 16, "OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1}
    done = kc.run(*limited, KERNCACHE, "run", "--", sys.executable, "-c", code, env=env)
    assert done.stderr.count("it goes on with MAX_JOBS=1") == 1
