"""Jobs of JAX, CuTe DSL and Helion. Each is forked from one Python under `kerncache run`.

A test module names what that Python imports as PRELOAD, and the first lines of each job as HEADER.
"""

import contextlib
import dataclasses
import itertools
import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from harness import KERNCACHE, ROOT, World

sys.path.insert(0, str(ROOT / "tests/cluster"))

from servers import Redis

PROGRAMS = Path(__file__).parent / "programs"
ENVIRONMENT = {
    "PYTHONPATH": f"{PROGRAMS}:{ROOT}/tests/python/programs",
    "JAX_PLATFORMS": "cpu",
    "CUTE_DSL_ARCH": "sm_90a",
    "OMP_NUM_THREADS": 1,
    "OPENBLAS_NUM_THREADS": 1,
}


@dataclasses.dataclass
class Job:
    said: list
    errors: str

    @property
    def warnings(self):
        return [line for line in self.errors.splitlines() if line.startswith("kerncache: ")]


@pytest.fixture(scope="module")
def forker(request):
    with World() as world:
        world.start()
        command = [sys.executable, ROOT / "tests/lib/forking.py", *request.module.PRELOAD]
        yield world.spawn(
            KERNCACHE, "run", "--", *command, env=ENVIRONMENT, stdin=subprocess.PIPE, stderr=None
        )


@pytest.fixture
def prepare(request, kc):
    """Writes a job into a folder of its own. Its daemon is that of `kc`."""
    numbers = itertools.count()

    def write(text, variables):
        home = kc.dir / f"job{next(numbers)}"
        header = f"from reporting import *\n{request.module.HEADER}\n"
        script = kc.write(home / "job.py", header + textwrap.dedent(text))
        env = {
            "KERNCACHE_SOCKET": kc.socket,
            "KERNCACHE_STRICT": 1,
            "HELION_CACHE_DIR": home / "helion",
            "CUTE_DSL_CACHE_DIR": home / "cute",
            "REPORT": kc.write(home / "report", ""),
        }
        env = {name: str(value) for name, value in (env | variables).items()}
        return {"script": str(script), "log": str(home / "log"), "env": env}

    return write


def outcome(job, status, fails):
    errors = Path(job["log"]).read_text()
    assert bool(status) == fails, errors
    said = map(json.loads, Path(job["env"]["REPORT"]).read_text().splitlines())
    return Job(list(said), errors)


@pytest.fixture
def ranks(forker, prepare):
    """Runs a text once for each dictionary of variables, all at once."""

    def run(text, *each, fails=False):
        jobs = [prepare(text, {"RANK": rank} | variables) for rank, variables in enumerate(each)]
        print(json.dumps(jobs), file=forker.stdin, flush=True)
        statuses = json.loads(forker.stdout.readline())
        return [outcome(job, status, fails) for job, status in zip(jobs, statuses, strict=True)]

    return run


@pytest.fixture
def job(ranks):
    """Runs a text. Keywords are variables."""
    return lambda text, fails=False, **variables: ranks(text, variables, fails=fails)[0]


@pytest.fixture
def fresh_job(kc, prepare):
    """The same in a Python of its own, which with `stock` runs without kerncache."""

    def run(text, stock=False, **variables):
        job = prepare(text, ENVIRONMENT | variables)
        command = [*([] if stock else [KERNCACHE, "run", "--"]), sys.executable, job["script"]]
        with open(job["log"], "w") as log:
            done = kc.run(*command, env=job["env"], stderr=log, status=None, timeout=600)
        return outcome(job, done.returncode, fails=False)

    return run


@pytest.fixture
def new_node():
    with contextlib.ExitStack() as stack:

        def start(*flags):
            world = stack.enter_context(World())
            world.start(*flags)
            return world

        yield start


@pytest.fixture(params=["bundle", "remote store"])
def elsewhere(request, kc, new_node):
    """Runs a job, moves its entries to another node, and gives what it says there."""

    def by_bundle(run):
        run()
        kc.cli("export", "all")
        other = new_node()
        other.cli("import", kc.dir / "all")
        return run(KERNCACHE_SOCKET=other.socket, KERNCACHE_REQUIRE_HIT=1)

    def by_remote_store(run):
        kc.cli("keygen", "key")
        with Redis() as redis:
            flags = ["--remote", redis.url, "--remote-scopes", "own=team"]
            first, other = (new_node(*flags, "--signing-key", kc.dir / "key") for _ in range(2))
            run(KERNCACHE_SOCKET=first.socket)
            first.stop()  # which lets the uploads end
            return run(KERNCACHE_SOCKET=other.socket, KERNCACHE_REQUIRE_HIT=1)

    return by_bundle if request.param == "bundle" else by_remote_store
