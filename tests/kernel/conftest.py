"""What the kernel tools' tests share. They use whichever Triton this Python has."""

import subprocess
from pathlib import Path

import pytest
import triton
from harness import KERNCACHE, NVCC, ROOT

HERE = Path(__file__).resolve().parent
BACKENDS = Path(triton.__file__).parent / "backends"


def run_command(*command, status=0, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=100, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="session")
def run():
    """Runs a command, checks its exit status, and returns the CompletedProcess."""
    return run_command


@pytest.fixture
def tool(tmp_path, monkeypatch):
    """Runs a kerncache command that needs no daemon, in the test's own folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words, **options: run_command(KERNCACHE, *words, **options)


@pytest.fixture(scope="session", autouse=True)
def private_triton_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRITON_CACHE_DIR", str(tmp_path_factory.mktemp("triton")))
        yield


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def backends():
    return BACKENDS


@pytest.fixture(scope="session")
def cc():
    """The C compiler, with the CUDA and HIP headers that come with Triton."""
    folders = [f"-isystem{BACKENDS / name}/include" for name in ("nvidia", "amd")]
    return lambda *words, **options: run_command("cc", *folders, *words, **options)


@pytest.fixture(scope="session")
def nvcc():
    if not NVCC:
        pytest.skip("needs the CUDA toolkit's nvcc")
    return lambda *words, **options: run_command("nvcc", "-arch=sm_90", *words, **options)


@pytest.fixture(scope="session")
def fake_driver(cc, tmp_path_factory):
    """Builds fake_driver.c, and returns the path of its libcuda.so.1."""

    def build(*flags):
        library = tmp_path_factory.mktemp("driver") / "libcuda.so.1"
        cc(
            "-shared",
            "-fPIC",
            "-D_GNU_SOURCE",
            "-Wl,-soname,libcuda.so.1",
            *flags,
            HERE / "fake_driver.c",
            "-o",
            library,
        )
        return library

    return build
