"""The examples run as the manual says. Without a GPU they stop before the launch."""

import json
import os
import re
import sys

import pytest
from harness import BUILD

from kerncache.kernel import profile_flags


@pytest.fixture
def example(kc, examples):
    variables = {"PATH": f"{BUILD}/bin:{kc.env['PATH']}", "PYTHON": sys.executable}
    variables["CUDA_HOME"] = os.environ.get("CUDA_HOME")
    return lambda name, *words: kc.run(examples / name / "run.sh", *words, env=variables).stdout


@pytest.mark.usefixtures("nvcc")
def test_link(example, kc):
    assert "built ./matmul" in example("link")
    assert "[libkernels.so]" in kc.run("readelf", "-d", "matmul").stdout
    assert "[libcuda.so.1]" in kc.run("readelf", "-d", "libkernels.so").stdout


def test_externs(example, backends):
    last = example("externs", backends / "nvidia/lib/libdevice.10.bc").splitlines()[-1]
    assert last.startswith("compiled for sm_90") or last.endswith("matches PyTorch")


def test_scopes(example, kc):
    rows = {line.split()[0]: line.split()[1:3] for line in example("scopes").splitlines()}
    assert rows["softmax"] == rows["largest"] == rows["exponentials"] == ["cpu", "100"]
    assert len(json.loads((kc.dir / "timeline.json").read_text())["traceEvents"]) > 300


def test_tensor(run, examples, nvcc, tmp_path):
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    lines = run(sys.executable, examples / "tensor/describe.py", env=variables).stdout.splitlines()
    rules = [line.partition(":")[0] for line in lines[1:]]
    assert rules == ["last-stride", "base-alignment", "block-shape", "map-block-shape"]
    nvcc(*profile_flags(False), "-c", examples / "tensor/copy.cu", "-o", tmp_path / "copy.o")


def test_the_library_exports_what_its_headers_declare(run):
    exported = run("nm", "-D", "--defined-only", "-j", BUILD / "lib/libkerncache-kernel.so").stdout
    headers = (
        BUILD / "include/kerncache" / f"{name}.h"
        for name in ("kernel", "link", "externs", "tensor", "trace")
    )
    declared = [
        re.findall(r"^KC_API .*?(kc_\w+)\(", path.read_text(), re.MULTILINE) for path in headers
    ]
    assert sorted(exported.split()) == sorted(name for names in declared for name in names)
