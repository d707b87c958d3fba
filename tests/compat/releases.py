"""The releases that this build must stay compatible with, each built from git history."""

import fcntl
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import BUILD, ROOT

# Add each new release's commit here.
RELEASES = [
    "32067cf",
]

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLS = Path(
    os.environ.get("KERNCACHE_TOOLS") or CACHE / "kerncache-dev"
)  # as in scripts/common.sh


@dataclass(frozen=True)
class Version:
    """A source tree, and a build of it, which is laid out like an installation."""

    source: Path
    build: Path

    def serve(self, world, *flags):
        """Starts this version's daemon."""
        world.kerncached = self.build / "bin/kerncached"
        world.start(*flags)

    def use(self, world):
        """Makes this version's `kerncache` the one that world.cli() and world.build() run."""
        world.kerncache = self.build / "bin/kerncache"

    def python(self, world, *arguments, **options):
        """Runs Python with this version's package, and gives what it printed."""
        env = {"PYTHONPATH": self.build / "libexec/kerncache/python", "KERNCACHE_STRICT": 1}
        env |= options.pop("env", {})
        return world.run(sys.executable, *arguments, env=env, **options).stdout


CURRENT = Version(ROOT, BUILD)


def assert_kept(old, new, what):
    """Fails with the names of the release that this build lacks."""
    if gone := sorted(set(old) - set(new)):
        pytest.fail(f"{what} of the release are gone or changed: {gone}", pytrace=False)


def step(what, *argv, **options):
    done = subprocess.run(argv, capture_output=True, **options)
    if done.returncode:
        pytest.fail(
            f"{what}\n{(done.stdout + done.stderr).decode(errors='replace')}", pytrace=False
        )
    return done.stdout


def built_release(commit):
    """Builds a release in $TOOLS/releases/COMMIT, unless it is there."""
    folder = TOOLS / "releases" / commit
    release = Version(folder / "source", folder / "build")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (folder / "complete").exists():
            return release
        missing = (
            f"The release {commit} is not in the git history of {ROOT}. "
            "Use a full clone, or run `git fetch --unshallow`."
        )
        archive = step(missing, "git", "-C", ROOT, "archive", f"{commit}^{{commit}}")
        shutil.rmtree(folder, ignore_errors=True)
        release.source.mkdir(parents=True)
        broken = f"The release {commit} did not build."
        step(broken, "tar", "-x", "-C", release.source, input=archive)
        unoptimised = "-DCMAKE_BUILD_TYPE=None"
        step(broken, "cmake", "-S", release.source, "-B", release.build, "-GNinja", unoptimised)
        step(broken, "ninja", "-C", release.build)
        (folder / "complete").touch()
    return release
