"""Everything in this folder needs an NVIDIA GPU, and is skipped without one."""

import ctypes
import functools
import sys
from pathlib import Path

import pytest
from harness import machine_environment


@functools.cache
def why_no_gpu():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "no GPU: the NVIDIA driver (libcuda.so.1) is not installed"
    if status := driver.cuInit(0):
        return f"no GPU: cuInit() gives error {status}"
    return None


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.gpu)
            if reason := why_no_gpu():  # first, so that no other skipif names a lesser cause
                item.add_marker(pytest.mark.skipif(True, reason=reason), append=False)


@pytest.fixture
def in_container(kc):
    """Runs a script under `kerncache run`, with the home and temporary folder of this name."""

    def run(container, script, timeout, **variables):
        home = kc.write(f"{container}/.keep", "").parent
        env = machine_environment() | {"HOME": home, "TMPDIR": home, "KERNCACHE_STRICT": 1}
        return kc.cli("run", "--", sys.executable, script, env=env | variables, timeout=timeout)

    return run
