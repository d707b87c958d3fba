"""doctor's check of the frameworks."""

import sys
from importlib.util import find_spec

import pytest
from harness import SYSTEM_PATH


@pytest.fixture
def frameworks(kc, ask):
    """The findings about Python, for one that has only the packages in `site`."""
    kc.run(sys.executable, "-m", "venv", "--without-pip", "empty")

    def examine(python=kc.dir / "empty/bin", **variables):
        env = {"PATH": f"{python}:{SYSTEM_PATH}", "PYTHONPATH": kc.dir / "site", "NVCC": "/no"}
        findings = ask("doctor", env=env | variables)
        return {finding["check"]: (finding["status"], finding["detail"]) for finding in findings}

    return examine


def test_neither_a_bare_folder_nor_the_working_folder_is_a_framework(kc, frameworks):
    kc.write("site/triton/notes.txt", "")
    kc.write("jax.py", "raise SystemExit('this was imported')")
    found = frameworks()
    assert found["python"][0] == "ok" and not {"Triton", "JAX"} & set(found)


def test_each_framework_gets_its_own_fault(kc, frameworks):
    kc.write("site/jax/__init__.py", "import os; print('noise'); os._exit(3)")
    kc.write("site/helion/__init__.py", "raise OSError('no libcuda\\n\\there')")
    kc.write("site/cutlass/__init__.py", "__version__ = '99'")
    kc.write("site/cutlass/cutlass_dsl.py", "")
    found = frameworks(KERNCACHE_STRICT=1, KERNCACHE_DISABLE=1)
    for name, text in [
        ("JAX", "its import ends the process"),
        ("Helion", "helion cannot be imported (no libcuda here)"),
        ("CuTe DSL", "CuTe DSL 99 is not fully covered: this CuTe DSL has no cutlass.base_dsl"),
    ]:
        assert found[name][0] == "warning" and text in found[name][1], found[name]


def test_a_python_that_does_not_run_is_a_warning(kc, frameworks):
    broken = kc.script("broken/python3", "echo no encodings >&2; exit 1")
    status, detail = frameworks(broken.parent)["python"]
    assert status == "warning" and "no encodings" in detail


def test_what_this_python_has_is_covered(frameworks):
    names = {
        "triton": "Triton",
        "torch": "PyTorch",
        "tvm_ffi": "tvm-ffi",
        "jax": "JAX",
        "cutlass": "CuTe DSL",
        "helion": "Helion",
        "cupy": "CuPy",
    }
    installed = [name for package, name in names.items() if find_spec(package)]
    found = frameworks(f"{sys.prefix}/bin")
    assert installed
    for name in installed:
        assert found[name][0] == "ok" and found[name][1].endswith(" is covered"), found[name]
