"""Shares the work of an in-process compiler, NVRTC, between all processes on the node.

Needs `pip install cuda-bindings` and NVRTC, and no GPU.
"""

from cuda.bindings import nvrtc

import kerncache

SOURCE = b'extern "C" __global__ void scale(float *x, float by) { x[threadIdx.x] *= by; }'
OPTIONS = [b"--gpu-architecture=sm_90"]


def compile_cubin() -> dict[str, bytes]:
    print("compiling")
    _, program = nvrtc.nvrtcCreateProgram(SOURCE, b"scale.cu", 0, [], [])
    try:
        (status,) = nvrtc.nvrtcCompileProgram(program, len(OPTIONS), OPTIONS)
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
            nvrtc.nvrtcGetProgramLog(program, log)
            raise RuntimeError(log.decode())
        cubin = bytearray(nvrtc.nvrtcGetCUBINSize(program)[1])
        nvrtc.nvrtcGetCUBIN(program, cubin)
        return {"scale.cubin": bytes(cubin)}
    finally:
        nvrtc.nvrtcDestroyProgram(program)


# Nothing is traced here, so the key must hold all that the result depends on.
key = repr((nvrtc.nvrtcVersion()[1:], OPTIONS, SOURCE))
files = kerncache.get_or_produce("nvrtc", key, compile_cubin, label="scale")
print(f"scale.cubin has {len(files['scale.cubin'])} bytes")
