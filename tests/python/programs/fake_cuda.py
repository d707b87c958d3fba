"""Stands in for NVIDIA's driver where tuning asks it. GPU_* variables or `gpu` set its answers."""

import os

from kerncache.adapters.tuning import _gpu

gpu = {"name": "H100", "uuid": "one", "memory": "80", "driver": "13000", "sms": "132"}
gpu |= {name: os.environ.get(f"GPU_{name.upper()}", value) for name, value in gpu.items()}
before_synchronize = []


class Driver:
    def cuDeviceGet(self, device, index):
        device[0] = index

    def cuDeviceGetName(self, name, size, device):
        name.value = gpu["name"].encode()

    def cuDeviceGetUuid_v2(self, uuid, device):
        uuid.value = gpu["uuid"].encode()

    def cuDeviceTotalMem_v2(self, memory, device):
        memory[0] = int(gpu["memory"]) << 30

    def cuDriverGetVersion(self, version):
        version[0] = int(gpu["driver"])

    def cuDeviceGetAttribute(self, value, attribute, device):
        value[0] = int(gpu["sms"]) if attribute == 16 else 1

    def cuCtxSynchronize(self):
        for call in before_synchronize:
            call()


_gpu._driver = Driver
_gpu.find = _gpu.find.__wrapped__
