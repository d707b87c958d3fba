"""The kernel tools' examples on a GPU. Each checks its own numbers, and fails if one is wrong."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from kerncache._native import prefix
from kerncache.kernel import Externs

pytestmark = pytest.mark.gpu
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def output(tmp_path, monkeypatch):
    """Runs a command in the test's folder, and returns the lines that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
    return lambda *command: subprocess.check_output(command, text=True, timeout=200).splitlines()


@pytest.fixture
def script(kc, output, monkeypatch):
    """Runs an example's run.sh against the test's daemon."""
    monkeypatch.setenv("KERNCACHE_SOCKET", str(kc.socket))
    monkeypatch.setenv("PATH", f"{prefix()}/bin", prepend=os.pathsep)
    monkeypatch.setenv("PYTHON", sys.executable)
    return lambda name, *words: output(EXAMPLES / name / "run.sh", *words)


def test_a_linked_matmul_is_right_for_aligned_and_unaligned_arguments(script):
    import torch

    _, *lines = script("link", "{}{}".format(*torch.cuda.get_device_capability()))
    assert len(lines) == 6
    assert all(line.endswith(": 0 wrong") for line in lines)


def test_a_profiled_build_traces_two_scopes_in_every_warp(script):
    total, *lines = script("scopes")
    rows = {line.split()[0]: line.split()[1:3] for line in lines}
    assert int(total) == 14 << 20
    assert rows["accumulate"] == rows["combine"] == ["gpu", "256"]


def test_a_kernel_that_uses_the_stubs_matches_pytorch(output, monkeypatch):
    import triton

    # Made with llvm-dis where that is installed, for a machine where it is not.
    text = os.environ.get("KERNCACHE_TEST_LIBDEVICE")
    Externs(text or Path(triton.__file__).parent / "backends/nvidia/lib/libdevice.10.bc").write(
        "stubs"
    )
    monkeypatch.setenv("PYTHONPATH", "stubs")
    assert output(sys.executable, EXAMPLES / "externs/kernel.py") == [
        "torch.float32: matches PyTorch",
        "torch.float64: matches PyTorch",
    ]


def test_a_bulk_copy_from_c_pads_with_zero_and_nan(output):
    library = f"{prefix()}/lib"
    flags = [f"-I{prefix()}/include", f"-L{library}", f"-Xlinker=-rpath={library}"]
    output("nvcc", "-arch=native", EXAMPLES / "tensor/copy.cu", *flags, "-lkerncache-kernel")
    assert output("./a.out") == [
        "zero padding: 96 copied, 160 padded",
        "NaN padding: 96 copied, 160 padded",
    ]
