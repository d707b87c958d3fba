"""What the launcher's tests share."""

import os
import stat
import sys
from pathlib import Path

import pytest
from harness import BUILD, KERNCACHE, NVCC

LINKS = BUILD / "libexec" / "kerncache" / "bin"
PRELOAD = LINKS.with_name("libkerncache-preload.so")
KERNEL = 'extern "C" __global__ void add(int *p) { *p += 1; }\n'
PTX = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry add() { ret; }\n"
needs_nvcc = pytest.mark.skipif(not NVCC, reason="nvcc is not in PATH")


def counts(world):
    """The counters that tell outcomes apart, with the reasons not to cache among them."""
    stats = world.stats()
    names = {"hits": "hit", "joined": "joined", "builds": "built", "failures": "failed"}
    return {name: stats[key] for key, name in names.items()} | stats["uncached"]


class Launcher:
    def __init__(self, world):
        self.world = world

    def __call__(self, *argv, **options):
        return self.watch(KERNCACHE, *argv, **options)

    def watch(self, *argv, **options):
        """Runs any command. `grew` has the counters that it raised, and `outcome` the most telling:
        a reason not to cache, else failed, built, joined or hit."""
        before = counts(self.world)
        done = self.world.run(*argv, **options)
        after = counts(self.world)
        done.grew = {name: n - before[name] for name, n in after.items() if n != before[name]}
        done.outcome = next(reversed(done.grew), None)
        return done


def tree(folder):
    """Each file's mode and bytes, by its relative path."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): (stat.S_IMODE(path.stat().st_mode), path.read_bytes())
        for path in files
    }


def environment_of(world, **options):
    """What `kerncache run` gives its command."""
    lines = world.cli("run", "--", "env", "-0", **options).stdout.split("\0")
    return dict(line.split("=", 1) for line in lines if line)


def run_program(launch, name, folder, under_run=True, **options):
    """Runs one of programs.py, with this interpreter and its packages. `folder` is its home, and
    holds its temporary folder."""
    world = launch.world
    home = world.dir / folder
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    env = {name: os.environ.get(name) for name in ("PYTHONPATH", "LD_LIBRARY_PATH")}
    env["PATH"] = f"{Path(sys.executable).parent}:{world.env['PATH']}"
    env |= {"HOME": home, "TMPDIR": home / "tmp"} | options.pop("env", {})
    program = (sys.executable, Path(__file__).with_name("programs.py"), name, home)
    prefix = (KERNCACHE, "run", "--") if under_run else ()
    done = launch.watch(*prefix, *program, env=env, timeout=900, **options)
    done.grew.pop("probe", None)
    done.result = done.stdout.splitlines()[-1]
    print(name, folder, done.grew)
    return done
