"""CuPy's jobs for bench_nvrtc.py. Prints the seconds from the end of the imports to the exit."""

import atexit
import sys
import time
from pathlib import Path

REDUCTION = """
#include <cub/block/block_reduce.cuh>
extern "C" __global__ void total(float *x) {
    __shared__ cub::BlockReduce<float, 256>::TempStorage shared;
    *x = cub::BlockReduce<float, 256>(shared).Sum(x[threadIdx.x] + %d);
}"""


def without_gpu(kind, count):
    sys.path.insert(0, str(Path(__file__).parents[1] / "nvrtc/programs"))
    from cupy_without_gpu import compile_module, elementwise

    start = time.perf_counter()
    for i in range(count):
        small = elementwise(f"k{i}", f"x = sinf(x) + {i}")
        compile_module(small if kind == "small" else REDUCTION % i)
    return start


def on_gpu():
    import cupy
    from cupyx.scipy import ndimage

    image = cupy.asarray([[float(x * y % 251) for x in range(256)] for y in range(256)], "float32")
    start = time.perf_counter()
    smooth = ndimage.median_filter(ndimage.gaussian_filter(image, 2), 3)
    edges = cupy.hypot(ndimage.sobel(smooth, 0), ndimage.sobel(smooth, 1))
    labels, count = ndimage.label(ndimage.binary_opening(edges > edges.mean() + edges.std()))
    turned = ndimage.rotate(ndimage.zoom(smooth, 1.5), 30)
    assert cupy.histogram(turned, 16)[0].sum() == turned.size and labels.max() == count
    return start


# Registered before the adapter's own handler, and so run after its wait for the last builds.
atexit.register(lambda: print(time.perf_counter() - started))
started = on_gpu() if sys.argv[1] == "gpu" else without_gpu(sys.argv[1], int(sys.argv[2]))
