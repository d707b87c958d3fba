#!/usr/bin/env python3
"""The cost of a pair of profiling records, beside its floor: reading the counter twice.

Each figure is the median of 31 loops of 20,000 pairs, less the same loop with nothing in it. The
CPU's loop runs in a dlopen()ed module, where thread-local storage is slowest. The GPU's rows
appear where there is a GPU; its loops have 200 pairs.
"""

import ctypes
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "client/include"
PAIRS, ROUNDS, TARGET_NS = 20_000, 31, 50

CPU = """
#include <kerncache/scopes.h>
#define LOOP(name, body) \\
    void name(int n) { for (int i = 0; i < n; i++) { body; __asm__ volatile("" ::: "memory"); } }
LOOP(empty, )
LOOP(scope, KC_SCOPE("s"))
LOOP(counter, kc__counter(); kc__counter())
LOOP(clock_calls, kc__time(KC__MONOTONIC); kc__time(KC__MONOTONIC))
"""

GPU = """
#include <kerncache/scopes.h>
__device__ unsigned long long cycles;
template <bool on> __global__ void loop(int n)
{
    long long start = clock64();
#pragma unroll 1
    for (int i = 0; i < n; i++) {
        if (on) { KC_SCOPE("s"); }
        asm volatile("" ::: "memory");
    }
    if (threadIdx.x % 32 == 0)
        atomicAdd(&cycles, (unsigned long long)(clock64() - start));
}
extern "C" double per_warp(int on, int blocks, int warps, int n)
{
    unsigned long long total = 0;
    cudaMemcpyToSymbol(cycles, &total, sizeof total);
    (on ? loop<true> : loop<false>)<<<blocks, 32 * warps>>>(n);
    if (cudaGetLastError() || cudaMemcpyFromSymbol(&total, cycles, sizeof total))
        abort();
    return (double)total / blocks / warps / n;
}
"""


def load(folder, name, text, *command):
    source = Path(folder, name)
    source.write_text(text)
    flags = ["-O3", "-shared", "-DKC_PROFILE", f"-I{INCLUDE}"]
    subprocess.run([*command, *flags, source, "-o", f"{source}.so"], check=True)
    return ctypes.CDLL(f"{source}.so")


def median(module, rounds, measure):
    """Empties the buffers after each round, so that no record takes the cheaper, dropped path."""
    figures = []
    for _ in range(rounds):
        figures.append(measure())
        assert module.kc_profile_save(os.devnull.encode()) == 0
    return statistics.median(figures)


def cpu_rows(folder):
    module = load(folder, "cpu.c", CPU, "cc", "-fPIC")

    def once(loop):
        start = time.perf_counter_ns()
        loop(PAIRS)
        return (time.perf_counter_ns() - start) / PAIRS

    def cost(loop):
        return median(module, ROUNDS, lambda: once(loop) - once(module.empty))

    pair, floor, clock = cost(module.scope), cost(module.counter), cost(module.clock_calls)
    yield (
        "Scope pair, CPU",
        f"under {TARGET_NS} ns",
        f"{pair:.1f} ns",
        f"{pair / TARGET_NS:.2f} of target",
    )
    yield "Floor: two counter reads", "", f"{floor:.1f} ns", f"a pair is {pair / floor:.2f}x"
    yield "Two clock_gettime calls", "", f"{clock:.1f} ns", f"a pair is {pair / clock:.2f}x"


def gpu_rows(folder):
    module = load(folder, "gpu.cu", GPU, "nvcc", "-arch=native", "-Xcompiler=-fPIC")
    module.per_warp.restype = ctypes.c_double
    for blocks, warps in ((1, 1), (128, 16)):

        def once(blocks=blocks, warps=warps):
            return module.per_warp(1, blocks, warps, 200) - module.per_warp(0, blocks, warps, 200)

        cycles = median(module, 5, once)
        yield f"Scope pair, GPU, {blocks} x {warps} warps", "stated", f"{cycles:.0f} cycles", ""


def main():
    print("| Measure | Target | Figure | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for rows in [cpu_rows, gpu_rows] if os.path.exists("/dev/nvidiactl") else [cpu_rows]:
            for row in rows(folder):
                print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
