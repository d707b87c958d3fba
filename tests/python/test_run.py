"""`kerncache run` and `kerncache env`."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from harness import KERNCACHE

AWKWARD = '/a b/it\'s "$HOME"/`id`/back\\slash/ü'


@pytest.fixture
def front(tmp_path):
    def call(*arguments, **variables):
        command = [KERNCACHE, *arguments]
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), **variables}
        return subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)

    return call


def environment_of(finished):
    return dict(item.split("=", 1) for item in finished.stdout.split("\0")[:-1])


def test_the_command_gets_its_arguments_and_gives_its_status(front):
    script = 'printf "%s|" "$@"; exit 7'
    finished = front("run", "--", "sh", "-c", script, "sh", "--help", "", AWKWARD)
    assert (finished.returncode, finished.stdout) == (7, f"--help||{AWKWARD}|")
    assert front("run", "sh", "-c", "kill $$").returncode == -signal.SIGTERM


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["run"], 2, "name a command"),
        (["run", "--fast", "true"], 2, "--fast"),
        (["run", "--", "absent-program"], 127, "absent-program"),
        (["run", "--", "/"], 126, "Permission denied"),
        (["env", "--format", "yaml"], 2, "yaml"),
        (["env", "python"], 2, "use 'run'"),
    ],
)
def test_mistakes_are_named(front, arguments, status, message):
    finished = front(*arguments)
    assert finished.returncode == status
    assert message in finished.stderr


def test_env_prints_what_run_sets_in_every_format(front):
    printed = json.loads(front("env", "--json", PYTHONPATH=AWKWARD).stdout)
    assert printed["PYTHONPATH"].endswith(":" + AWKWARD)
    once = environment_of(front("run", "--", "env", "-0", PYTHONPATH=AWKWARD))
    twice = environment_of(front("run", KERNCACHE, "run", "env", "-0", PYTHONPATH=AWKWARD))
    assert once.pop("KERNCACHE_JOURNAL") != twice.pop("KERNCACHE_JOURNAL")  # each job has its own
    assert once == twice == {"PATH": os.environ["PATH"], "HOME": once["HOME"]} | printed

    def text(format):
        return front("env", "--format", format, PYTHONPATH=AWKWARD).stdout

    shell = subprocess.run(["/bin/sh", "-c", text("sh") + "env -0"], capture_output=True, text=True)
    assert printed.items() <= environment_of(shell).items()
    assert dict(line.split("=", 1) for line in text("env-file").splitlines()) == printed
    assert ':/a b/it\'s \\"\\$HOME\\"/`id`/back\\\\slash/ü"\n' in text("dockerfile")
    assert 'ENV KERNCACHE_PYTHON="1"\n' in text("dockerfile")


def test_a_value_cannot_add_a_line_to_a_dockerfile(front):
    finished = front("env", "--format", "dockerfile", PYTHONPATH="a\nRUN false")
    assert (finished.returncode, finished.stdout) == (1, "")
    assert "PYTHONPATH" in finished.stderr


def test_python_starts_without_loading_the_library_or_triton(front):
    code = "import sys; print(*sys.modules)"
    loaded = front("run", sys.executable, "-c", code).stdout.split()
    heavy = [
        name for name in loaded if name.startswith(("kerncache.", "triton", "ctypes", "logging"))
    ]
    assert heavy == ["kerncache.adapters"]


def test_compilers_go_through_the_launcher(kc):
    kc.write("a.c", "int a;")
    for _ in range(2):
        kc.cli("run", "--", "sh", "-c", '"$CC" -c a.c')
    assert (kc.stats()["builds"], kc.stats()["hits"]) == (1, 1)


def test_a_module_built_under_run_is_the_one_built_without_it(python):
    code = """
        import os, kerncache
        print(kerncache.compile_so_from_src(f"int a{os.environ['SALT']};", "same"))
    """
    assert python(code).finish() == python(code, run=False).finish()


def pythons():
    """This one, and any others in $KERNCACHE_TEST_PYTHONS, which may be as old as 2.7."""
    return [sys.executable, *filter(None, os.environ.get("KERNCACHE_TEST_PYTHONS", "").split(":"))]


@pytest.mark.parametrize("interpreter", pythons())
def test_the_hidden_sitecustomize_still_runs(front, tmp_path, interpreter):
    (tmp_path / "sitecustomize.py").write_text("print('theirs')\nvalue = 5")
    code = "import sitecustomize; print(getattr(sitecustomize, 'value', 0))"
    finished = front("run", interpreter, "-c", code, PYTHONPATH=str(tmp_path))
    assert (finished.stdout, finished.stderr) == ("theirs\n5\n", "")
    (tmp_path / "sitecustomize.py").unlink()
    shutil.rmtree(tmp_path / "__pycache__", ignore_errors=True)
    finished = front("run", interpreter, "-c", code)
    assert (finished.stdout, finished.stderr) == ("0\n", "")


def test_a_python_that_ignores_pythonpath_still_compiles(python, triton):
    code = "import triton; print(type(triton.runtime.cache.get_cache_manager('00')).__name__)"
    assert python(code, options=["-E"]).finish() == ["FileCacheManager"]


def test_some_other_package_called_triton_still_imports(front, tmp_path):
    (tmp_path / "triton").mkdir()
    code = "import triton; print(getattr(triton, 'x', 0), type(triton.__loader__).__name__)"
    finished = front("run", sys.executable, "-c", code, PYTHONPATH=str(tmp_path))
    assert finished.returncode == 0, finished.stderr
    (tmp_path / "triton/__init__.py").write_text("x = 1")
    finished = front("run", sys.executable, "-c", code, PYTHONPATH=str(tmp_path))
    assert finished.stdout == "1 SourceFileLoader\n"
    assert finished.stderr.count("kerncache: cannot adapt this Triton") == 1


def test_each_python_version_loads_a_module_built_for_itself(kc):
    kc.write(
        "version.c",
        """#include <Python.h>
        static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "version", PY_VERSION};
        PyMODINIT_FUNC PyInit_version(void) { return PyModuleDef_Init(&definition); }""",
    )
    code = """if 1:
        import platform, sys
        if sys.version_info >= (3, 10):
            import kerncache
            module = kerncache.compile_module_from_src(open("version.c").read(), "version")
            print(module.__doc__ == platform.python_version())
    """
    printed = "".join(kc.cli("run", "--", each, "-c", code).stdout for each in pythons())
    assert set(printed.split()) == {"True"}
