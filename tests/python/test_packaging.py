"""Installed by pip, the package does its job away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GLIBC = ("libc.so", "libm.so", "libdl.so", "libpthread.so", "librt.so", "libresolv.so")
ON_EVERY_HOST = (*GLIBC, "libz.so", "libgcc_s.so", "libstdc++.so")  # by the manylinux policy


def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def installed(folder, requirement):
    venv = folder / "a venv [1]"
    output(sys.executable, "-m", "venv", venv)
    output(venv / "bin/python", "-m", "pip", "install", requirement)
    return venv


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return output(ROOT / "scripts/wheel", tmp_path_factory.mktemp("wheel")).strip()


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory, wheel):
    return installed(tmp_path_factory.mktemp("from-wheel"), wheel)


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    return installed(tmp_path_factory.mktemp("from-git"), f"git+{ROOT.as_uri()}")


@pytest.fixture
def user(tmp_path, from_wheel):
    """Runs a command as someone who has never seen the checkout, with no daemon running."""
    env = {"PATH": os.defpath, "HOME": str(tmp_path), "LANG": "C.UTF-8", "KERNCACHE_STRICT": "1"}

    def call(*command, **variables):
        return output(*command, cwd=tmp_path, env=env | variables)

    yield call
    subprocess.run([from_wheel / "bin/kerncache", "stop"], env=env, check=False)


@pytest.mark.parametrize(
    "how",
    [
        pytest.param("from_wheel", marks=pytest.mark.wheel),
        pytest.param("from_git", marks=pytest.mark.slow),
    ],
)
def test_the_main_job_runs(request, how, user, tmp_path):
    venv = request.getfixturevalue(how)
    assert "triple(14) = 42" in user(venv / "bin/python", ROOT / "examples/python/extension.py")
    (tmp_path / "a.c").write_text("int a;")
    assert (venv / "bin/kerncache").read_bytes().startswith(b"\x7fELF")
    assert '"built"' in user(venv / "bin/kerncache", "build", "--json", "a.c")
    assert '"hit"' in user(venv / "bin/python", "-m", "kerncache", "build", "--json", "a.c")
    assert '"hits"' in user(venv / "bin/kerncache", "stats", "--json")


@pytest.mark.wheel
def test_the_wheel_carries_its_libraries(from_wheel):
    files = [from_wheel / "bin/kerncache", *from_wheel.glob("lib/*/*/kerncache/_prefix/**/*")]
    programs = [path for path in files if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
    assert len(programs) > 5
    for program in programs:
        for line in output("ldd", program).splitlines():
            name, arrow, place = line.strip().partition(" => ")
            if arrow and not name.startswith(ON_EVERY_HOST):
                assert place.startswith(str(from_wheel)), f"{program} needs {line}"


@pytest.mark.wheel
def test_run_reaches_a_python_that_ignores_pythonpath(from_wheel, user):
    command = [from_wheel / "bin/python", "-I", "-c", "import sys; print(*sys.modules)"]
    assert "kerncache" not in user(*command).split()
    assert "kerncache" in user(from_wheel / "bin/kerncache", "run", "--", *command).split()


@pytest.mark.wheel
def test_run_catches_compilers_and_outlives_the_cache_folder(from_wheel, user, tmp_path):
    (tmp_path / "a.c").write_text("int a;")
    script = "exec 2>&1; $CC -c a.c && rm -r .cache && $CC -c a.c && gcc -c a.c"
    assert user(from_wheel / "bin/kerncache", "run", "sh", "-c", script) == ""
    assert json.loads(user(from_wheel / "bin/kerncache", "stats", "--json"))["hits"] == 1


@pytest.mark.wheel
def test_run_lends_the_package_to_a_python_that_lacks_it(from_wheel, user, triton, tmp_path):
    code = "from kernels import *; say(compile_and_describe()['compiles'])"
    command = [from_wheel / "bin/kerncache", "run", "--", sys.executable, "-c", code]
    variables = {"PYTHONPATH": str(ROOT / "tests/python/programs"), "SALT": "1"}
    counts = [user(*command, TRITON_CACHE_DIR=str(tmp_path / at), **variables) for at in "ab"]
    assert counts == ["1\n", "0\n"]


@pytest.mark.wheel
def test_the_program_is_found_after_an_install_into_a_plain_folder(wheel, from_wheel, tmp_path):
    output(from_wheel / "bin/python", "-m", "pip", "install", "--target", tmp_path, wheel)
    assert f"{tmp_path}/kerncache/_startup" in output(tmp_path / "bin/kerncache", "env")
