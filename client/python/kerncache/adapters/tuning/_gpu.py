"""Asks NVIDIA's driver which GPU a tuning runs on."""

import contextlib
import ctypes
import functools
from typing import Any, NamedTuple

# Values of CUdevice_attribute: the highest clock rate, the number of SMs, the memory's clock rate,
# the size of the L2 cache, and the two parts of the compute capability.
_ATTRIBUTES = (13, 16, 36, 38, 75, 76)
_MODULE_VERSION = "/sys/module/nvidia/version"


class Gpu(NamedTuple):
    model: list[Any]  # equal for GPUs that may share results
    uuid: str  # of this card, or of this MIG instance


@functools.cache
def _driver() -> Any:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None


def _module_version() -> str:
    with contextlib.suppress(OSError), open(_MODULE_VERSION) as file:
        return file.read()
    return ""


@functools.cache
def find(index: int) -> Gpu | None:
    """None unless the framework has started NVIDIA's driver, and that knows the device."""
    driver, device = _driver(), ctypes.c_int()
    if driver is None or driver.cuDeviceGet(ctypes.pointer(device), index):
        return None
    name, uuid = ctypes.create_string_buffer(256), ctypes.create_string_buffer(16)
    memory, version = ctypes.c_size_t(), ctypes.c_int()
    values = {attribute: ctypes.c_int() for attribute in _ATTRIBUTES}
    statuses = [
        driver.cuDeviceGetName(name, len(name), device),
        driver.cuDeviceGetUuid_v2(uuid, device),
        driver.cuDeviceTotalMem_v2(ctypes.pointer(memory), device),
        driver.cuDriverGetVersion(ctypes.pointer(version)),
    ]
    for attribute, value in values.items():
        statuses.append(driver.cuDeviceGetAttribute(ctypes.pointer(value), attribute, device))
    if any(statuses):
        return None
    gibibytes = round(memory.value / 2**30)  # equal cards differ by what the driver sets aside
    attributes = [value.value for value in values.values()]
    model = [name.value, gibibytes, attributes, version.value, _module_version()]
    return Gpu(model, uuid.raw.hex())


def synchronize() -> None:
    """Waits for this thread's GPU. The framework meets a kernel's fault in its own next call."""
    _driver().cuCtxSynchronize()
