"""An installation works wherever it is put, and other builds can find it."""

import subprocess

import pytest
from harness import BUILD, ROOT

EXAMPLE = ROOT / "examples" / "c"
USER_PROJECT = f"""
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(kerncache 0.1 REQUIRED)
add_executable(load "{EXAMPLE}/load.c")
target_link_libraries(load kerncache::kerncache dl)
"""


@pytest.mark.parametrize("tool", ["pkg-config", "cmake"])
def test_the_example_builds_against_an_installation_and_starts_its_daemon(world, tool):
    prefix = world.root / "prefix"
    world.run("cmake", "--install", BUILD, "--prefix", prefix)
    library = next(prefix.rglob("libkerncache.so")).parent
    if tool == "cmake":
        world.write("CMakeLists.txt", USER_PROJECT)
        world.run("cmake", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", ".")
        world.run("ninja")
    else:
        query = ["pkg-config", "--cflags", "--libs", "kerncache"]
        flags = world.run(*query, env={"PKG_CONFIG_PATH": library / "pkgconfig"}).stdout.split()
        world.run("gcc", EXAMPLE / "load.c", "-o", "load", *flags, f"-Wl,-rpath,{library}")
    world.on_demand()
    for outcome in ("built", "hit"):
        printed = world.run("./load", EXAMPLE / "dot.c").stdout
        assert f": {outcome} in " in printed and printed.endswith("= 32\n")


def test_the_library_exports_only_its_own_names():
    listing = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "lib/libkerncache.so"])
    names = [line.split()[-1] for line in listing.decode().splitlines()]
    assert "kc_get" in names and all(name.startswith("kc_") for name in names), names
