"""Everything in this folder needs an NVIDIA GPU, and is skipped without one."""

import ctypes
import functools
from pathlib import Path

import pytest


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
