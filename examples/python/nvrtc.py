"""Shares the work of an in-process compiler, NVRTC, between all processes on the node.

Needs `pip install cuda-pathfinder nvidia-cuda-nvrtc`, and no GPU.
"""

from cuda.pathfinder import load_nvidia_dynamic_lib

import kerncache

SOURCE = "template <class T> __global__ void scale(T *x, T by) { x[threadIdx.x] *= by; }"

# The compile is traced, so another library or a change to an included header compiles again.
result = kerncache.compile_nvrtc(
    SOURCE,
    "scale.cu",
    ["--gpu-architecture=sm_90"],
    name_expressions=["scale<float>"],
    library=load_nvidia_dynamic_lib("nvrtc").abs_path,
)
kernel = result.lowered_names["scale<float>"]
print(f"{result.outcome}: {kernel} is in a cubin of {len(result.cubin)} bytes")
