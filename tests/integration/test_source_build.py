"""A build from source says what it lacks, and works with old libraries that Debian has not
patched."""

import os
import re

import conda_forge
import pytest
from development_tools import TOOLS
from harness import ROOT

ROWS = re.findall(
    r'^ +"(\S+) +(\S+) +(\S+) +(\S+)"', (ROOT / "cmake/Requirements.cmake").read_text(), re.M
)
UPSTREAM = [
    *("libuv=1.40", "sqlite=3.26", "libsodium=1.0.18", "libseccomp", "jansson=2.14"),
    *("libarchive=3.5.1", "libcurl=7.75", "libhiredis=1.0.2", "libacl"),
]


def configure(world, libraries, *options, status):
    """pkg-config knows only `libraries`, a version for each name."""
    for name, version in libraries.items():
        world.write(f"pc/{name}.pc", f"Name: {name}\nDescription: -\nVersion: {version}\n")
    command = ["cmake", "-S", ROOT, "-B", "build", "-G", "Ninja", *options]
    return world.run(*command, env={"PKG_CONFIG_LIBDIR": world.dir / "pc"}, status=status).stderr


def test_one_error_names_each_package_and_a_second_run_sees_the_remedy(world):
    oldest = {name: version for name, version, *_ in ROWS if re.fullmatch(r"\w+(-c)?", name)}
    lacking = ("libuv", "hiredis", "libsystemd")
    present = {name: oldest[name] for name in oldest if name not in lacking}
    error = configure(world, present | {"sqlite3": "3.22.0"}, status=1)
    assert "libuv 1.40 or later is missing (Debian, Ubuntu: libuv1-dev; RHEL: libuv-devel)" in error
    assert "sqlite3 is at 3.22.0, and must be 3.26 or later" in error
    assert "libsodium" not in error

    present["libuv"] = oldest["libuv"]
    warning = configure(world, present, status=0)
    assert "hiredis-devel" in warning and "systemd-devel" in warning
    assert "libhiredis-dev" in configure(world, present, "-DKERNCACHE_REMOTE=ON", status=1)


def test_the_manual_has_the_same_requirements():
    manual = (ROOT / "docs/install.md").read_text().replace("`", "").replace("|  |", "| - |")
    assert len(ROWS) > 10
    for row in ROWS:
        assert f"| {' | '.join(row)} |" in manual


@pytest.mark.slow
def test_the_daemon_works_with_old_upstream_libraries(world):
    prefix = conda_forge.environment(*UPSTREAM)
    build = world.root / "build"
    options = ["-DKERNCACHE_REMOTE=ON", "-DKERNCACHE_TESTS=ON", "-DKERNCACHE_STATIC_FRONT=OFF"]
    options += [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O0"]
    world.run("cmake", "-S", ROOT, "-B", build, "-G", "Ninja", *options)
    world.run("ninja", "-C", build, timeout=1200)
    loaded = world.run("ldd", build / "bin/kerncached").stdout
    for name in ("uv", "sqlite3", "sodium", "curl", "hiredis", "acl"):
        assert f"{prefix}/lib/lib{name}.so" in loaded
    tests = ["reliability/test_config.py", "reliability/test_eviction.py"]
    tests += ["integration/test_freshness.py", "cluster/test_remote.py", "cluster/test_bundles.py"]
    command = [TOOLS / "test/bin/pytest", "-q", "-p", "no:cacheprovider", "-m", "not slow"]
    env = {"KERNCACHE_BUILD": build, "PATH": os.environ["PATH"], "TMPDIR": None}
    done = world.run(*command, *tests, cwd=ROOT / "tests", env=env, timeout=1200, status=None)
    assert done.returncode == 0, done.stdout
