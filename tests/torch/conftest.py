"""PyTorch jobs on the CPU. Each is forked from one Python under `kerncache run`, and starts with
an empty Inductor folder unless it is given another's."""

import dataclasses
import itertools
import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from harness import KERNCACHE, ROOT, World

PROGRAMS = Path(__file__).parent / "programs"


@dataclasses.dataclass
class Job:
    said: list
    errors: str
    folder: Path

    @property
    def warnings(self):
        return [line for line in self.errors.splitlines() if line.startswith("kerncache: ")]


@pytest.fixture(scope="session")
def forker():
    with World() as world:
        world.start()
        path = f"{PROGRAMS}:{ROOT}/tests/lib"
        env = {"PYTHONPATH": path, "TORCHINDUCTOR_COMPILE_THREADS": 1, "OMP_NUM_THREADS": 1}
        command = [KERNCACHE, "run", "--", sys.executable, PROGRAMS / "forker.py"]
        yield world.spawn(*command, env=env, stdin=subprocess.PIPE, stderr=None)


@pytest.fixture
def ranks(forker, kc):
    """Runs a text once for each dictionary of variables, all at once, with the daemon of `kc`."""
    numbers = itertools.count()

    def prepare(text, rank, variables, files):
        home = kc.dir / f"job{next(numbers)}"
        script = kc.write(home / "job.py", "from checks import *\n" + textwrap.dedent(text))
        for name, content in files.items():
            kc.write(home / name, textwrap.dedent(content))
        env = {
            "KERNCACHE_SOCKET": kc.socket,
            "KERNCACHE_STRICT": 1,
            "TORCHINDUCTOR_CACHE_DIR": home / "inductor",
            "TRITON_CACHE_DIR": home / "triton",
            "REPORT": kc.write(home / "report", ""),
            "RANK": rank,
        }
        env = {name: str(value) for name, value in (env | variables).items()}
        return {"script": str(script), "log": str(home / "log"), "env": env}

    def run(text, *each, files=(), fails=False):
        jobs = [prepare(text, rank, variables, dict(files)) for rank, variables in enumerate(each)]
        print(json.dumps(jobs), file=forker.stdin, flush=True)
        done = []
        for job, status in zip(jobs, json.loads(forker.stdout.readline()), strict=True):
            errors = Path(job["log"]).read_text()
            assert bool(status) == fails, errors
            said = map(json.loads, Path(job["env"]["REPORT"]).read_text().splitlines())
            done.append(Job(list(said), errors, Path(job["env"]["TORCHINDUCTOR_CACHE_DIR"])))
        return done

    return run


@pytest.fixture
def job(ranks):
    """Runs a text. `files` are put beside it, and other keywords are variables."""

    def run(text, files=(), fails=False, after=None, **variables):
        if after:
            variables["TORCHINDUCTOR_CACHE_DIR"] = after.folder
        return ranks(text, variables, files=files, fails=fails)[0]

    return run
