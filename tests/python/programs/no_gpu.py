"""A Triton driver for an H100 that is not there: kernels compile, and launches do nothing."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

TARGET = GPUTarget("cuda", 90, 32)

launches = []


class Utils:
    def load_binary(self, name, binary, shared, device):
        return 1, 1, 0, 0, 1024  # module, function, registers, spills, most threads

    def unload_module(self, module):
        pass

    def get_device_properties(self, device):
        return {"max_shared_mem": 232448}


class Driver:
    utils = Utils()

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0

    def get_current_target(self):
        return TARGET

    def launcher_cls(self, source, metadata):
        return lambda *arguments: launches.append(metadata.name)

    def get_benchmarker(self):
        def benchmark(call, quantiles):
            call()
            return [1.0] * len(quantiles)

        return benchmark


def tensor(dtype=tl.float32):
    return triton.MockTensor(dtype)


triton.runtime.driver.set_active(Driver())
