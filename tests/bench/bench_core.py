"""Hits and cold builds, beside a plain compile, ccache and sccache, which must be on PATH."""

import importlib.util
import os
import shutil
import sys
import sysconfig
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib"))

from harness import KERNCACHE, NVCC, World, returning
from measure import BENCH_CLIENT, medians, seconds, table

GCC, CCACHE, SCCACHE = (shutil.which(name) for name in ("gcc", "ccache", "sccache"))
SAXPY = """
#include <cuda_runtime.h>
__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
extern "C" void launch(int n, float a, const float *x, float *y) {
    saxpy<<<(n + 255) / 256, 256>>>(n, a, x, y);
}
"""


class Subject:
    """One source, and each contender's way to a shared object. `tag` makes a new key."""

    def __init__(self, name, source, flags=()):
        self.name, self.source, self.flags = name, source, list(flags)
        cuda = source.suffix == ".cu"
        self.compiler = NVCC if cuda else GCC
        own = ["-Xcompiler=-fPIC", "-std=c++17"] if cuda else ["-fPIC", "-Wno-psabi"]
        self.options = ["-O3", *own, *flags]

    def kerncache(self, tag=0):
        return [[KERNCACHE, "build", self.source, "--", *self.flags, f"-DTAG={tag}"]]

    def plain(self, tag=0):
        return [
            [self.compiler, "-shared", self.source, "-o", "p.so", *self.options, f"-DTAG={tag}"]
        ]

    def peer(self, program, tag=0):
        # A peer's second try, on the preprocessed source, must miss too.
        unique = Path(f"tag{tag}.h")
        if not unique.exists():
            unique.write_text(f"typedef int tag{tag};\n")
            os.utime(unique, (0, 0))
        step = [self.compiler, "-c", self.source, "-o", "c.o", *self.options, "-include", unique]
        return [[program, *step], [self.compiler, "-shared", "c.o", "-o", "c.so"]]


def subjects(world):
    nvidia = Path(importlib.util.find_spec("triton").origin).parent / "backends" / "nvidia"
    includes = [f"-I{nvidia / 'include'}", f"-I{sysconfig.get_path('include')}"]
    yield Subject("tiny C", world.write("tiny.c", returning(1)))
    yield Subject("`driver.c`", nvidia / "driver.c", includes)
    if NVCC:
        yield Subject("CUDA", world.write("saxpy.cu", SAXPY))


def hits(world, subject):
    ways = {"ours": subject.kerncache()} | {p: subject.peer(p) for p in (CCACHE, SCCACHE)}
    for commands in [*ways.values()] * 3:
        seconds(commands, world.env)
    builds = world.stats()["builds"]
    took = medians({k: lambda _, c=c: seconds(c, world.env) for k, c in ways.items()}, 15)
    assert world.stats()["builds"] == builds
    peers = [f"{took[p] * 1e3:.1f} ms ({took[p] / took['ours']:.1f}x)" for p in (CCACHE, SCCACHE)]
    return subject.name, f"{took['ours'] * 1e3:.2f} ms", *peers


def library_hits(world, subject):
    done = world.run(BENCH_CLIENT, "hit", 1000, subject.source, *subject.flags, "-DTAG=0")
    hit, floor, paths = map(float, done.stdout.split())
    return subject.name, int(paths), f"{hit:.0f} µs", f"{floor:.0f} µs", f"{hit / floor:.2f}"


def cold(world, subject):
    ways = {
        "plain": subject.plain,
        "ours": subject.kerncache,
        "ccache": lambda tag: subject.peer(CCACHE, tag),
        "sccache": lambda tag: subject.peer(SCCACHE, tag),
    }
    took = medians({k: lambda i, w=w: seconds(w(i + 1), world.env) for k, w in ways.items()}, 7)
    plain = took.pop("plain")
    return subject.name, f"{plain * 1e3:.0f} ms", *(f"{t / plain:.2f}" for t in took.values())


def crowd(world, subject, rounds=3):
    builds = world.stats()["builds"]
    ways = {
        n: lambda i, n=n: seconds(subject.kerncache(100 * n + i), world.env, n) for n in (1, 64)
    }
    took = medians(ways, rounds)
    compiles = (world.stats()["builds"] - builds - rounds) / rounds
    times = (f"{t:.2f} s" for t in took.values())
    return subject.name, f"{compiles:g}", *times, f"{took[64] / took[1]:.2f}"


def busy(world, subject):
    def latency():
        return world.run(BENCH_CLIENT, "latency", 2000, subject.source, "-DTAG=0").stdout.split()

    idle, gate, workers = latency(), world.gate(), world.stats()["workers"]
    for i in range(2 * workers):
        world.start_build("--compiler", gate.path, subject.source, "--", f"-DQUEUED={i}")
    world.wait_stats(running=workers, queued=workers)
    return [(name, f"{t[0]} µs", f"{t[1]} µs") for name, t in (("idle", idle), ("busy", latency()))]


def main():
    assert CCACHE and SCCACHE, "ccache and sccache must be on PATH"
    with World() as world:
        os.chdir(world.dir)
        world.env["SCCACHE_SERVER_UDS"] = str(world.root / "sccache")
        world.start()
        world.cleanup.callback(world.run, SCCACHE, "--stop-server", status=None)
        every = list(subjects(world))
        header = ["Hit, whole process", "kerncache", "ccache and link", "sccache and link"]
        table(header, [hits(world, s) for s in every])
        header = ["Library hit", "Paths", "Hit", "Floor", "Ratio"]
        table(header, [library_hits(world, s) for s in every])
        header = ["Cold build", "Plain", "kerncache", "ccache", "sccache"]
        table(header, [cold(world, s) for s in every])
        header = ["64 cold clients", "Compiles", "One client", "64 clients", "Ratio"]
        table(header, [crowd(world, every[-1])])
        table(["Library hit, workers", "Median", "99th percentile"], busy(world, every[0]))


if __name__ == "__main__":
    main()
