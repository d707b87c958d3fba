"""The launcher beside ccache and sccache, which are taken from PATH.

    bench_launcher.py [c] [cub] [torch]

The default is `c cub`. `torch` needs PyTorch in this interpreter, and takes a few minutes.
"""

import os
import shutil
import statistics
import sys
import sysconfig
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))

from harness import KERNCACHE, NVCC, World, finish

SMALL = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\nint f(void) { return 1; }\n"
CUB = """#include <cub/block/block_reduce.cuh>
__global__ void sum(int *p) { *p = cub::BlockReduce<int, 128>().Sum(p[threadIdx.x]); }
"""
EXTENSION = """#include <torch/extension.h>
torch::Tensor twice(torch::Tensor x) { return x * 2; }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("twice", torch::wrap_pybind_function(twice)); }
"""
MOST_MS = 5000
PEERS = {name: path for name in ("ccache", "sccache") if (path := shutil.which(name))}
TOOLS = {"kerncache": KERNCACHE} | PEERS


def timed(world, folder, *commands):
    """Milliseconds for whole processes, started with as little overhead as Python has."""
    os.chdir(folder)
    env = world.env | {"CCACHE_BASEDIR": str(folder)}
    lines = [[str(word) for word in command] for command in commands]
    start = time.perf_counter()
    for line in lines:
        assert os.waitpid(os.posix_spawnp(line[0], line, env), 0)[1] == 0, line
    return (time.perf_counter() - start) * 1000


def row(measure, target, figure, ratio):
    print(f"| {measure} | {target} | {figure} | {ratio} |", flush=True)


def race(measure, target, rounds, run, tools=TOOLS):
    """Medians of `run(tool)`. The tools take turns, and one that is slow drops out early."""
    samples = {name: [] for name in tools}
    for _ in range(rounds):
        for name, taken in samples.items():
            if len(taken) < 3 or sum(taken) < MOST_MS:
                taken.append(run(TOOLS[name]))
    ms = {name: statistics.median(taken) for name, taken in samples.items()}
    figure = ", ".join(f"{name} {value:.2f} ms" for name, value in ms.items())
    ratio = ", ".join(f"{ms[name] / ms['kerncache']:.1f}x {name}" for name in ms if name in PEERS)
    row(measure, target, figure, ratio or "no peer in PATH")


def write_aged(world, name, text):
    """ccache does not trust a file that was written a moment ago."""
    path = world.write(name, text)
    time.sleep(1.1)
    return path


def hits(world, title, folder, command):
    for tool in [*TOOLS.values()] * 2:  # an entry serves an output that exists once it has met one
        timed(world, folder, [tool, *command])
    before = world.stats()["hits"]
    race(f"`-c` hit, {title}", "2x ccache", 60, lambda t: timed(world, folder, [t, *command]))
    assert world.stats()["hits"] == before + 60


def cold(world, title, folder, commands, rounds):
    world.env["KERNCACHE_RECACHE"] = "1"
    floor = world.dir / "trace_floor"
    world.run("gcc", "-O2", Path(__file__).with_name("trace_floor.c"), "-o", floor, "-lseccomp")
    ways = [[[*tool, *command] for command in commands] for tool in ([], [KERNCACHE], [floor])]
    turns = [[timed(world, folder, *way) for way in ways] for _ in range(rounds)]
    del world.env["KERNCACHE_RECACHE"]
    plain, ours, least = map(min, zip(*turns, strict=True))
    figure = f"kerncache {ours:.0f} ms, plain {plain:.0f} ms, floor {least:.0f} ms"
    ratio = f"{ours / plain:.2f}x plain, floor {least / plain:.2f}x"
    row(f"Cold, {title}", "at most 1.10x plain", figure, ratio)


def small_c(world):
    source = write_aged(world, "small.c", SMALL)
    hits(world, "small C file", world.dir, ["gcc", "-O2", "-c", source, "-o", "small.o"])


def cub(world):
    command = [NVCC, "-arch=sm_90", "-c", write_aged(world, "cub.cu", CUB), "-o", "cub.o"]
    hits(world, "CUB", world.dir, command)
    cold(world, "CUB", world.dir, [command], 3)


def torch_extension(world):
    from torch.utils.cpp_extension import include_paths, library_paths

    def steps(folder):
        """As torch.utils.cpp_extension writes them into build.ninja."""
        includes = [*include_paths(), sysconfig.get_path("include")]
        flags = [word for path in includes for word in ("-isystem", path)]
        flags += ["-DTORCH_EXTENSION_NAME=e", "-DTORCH_API_INCLUDE_EXTENSION_H", "-fPIC"]
        libraries = [f"-L{library_paths()[0]}", "-lc10", "-ltorch_cpu", "-ltorch", "-ltorch_python"]
        source = ["-std=c++20", "-c", folder / "main.cpp", "-o", "main.o"]
        link = ["c++", "main.o", "-shared", *libraries, "-o", "e.so"]
        return ["c++", "-MMD", "-MF", "main.o.d", *flags, *source], link

    def new_folder():
        return world.write(f"e{time.monotonic_ns()}/main.cpp", EXTENSION).parent

    folders, before = [new_folder() for _ in range(8)], world.stats()["builds"]
    for step in (0, 1):
        for rank in [world.spawn(KERNCACHE, *steps(f)[step], cwd=f) for f in folders]:
            finish(rank, timeout=900)
    runs = world.stats()["builds"] - before
    row("8 processes, 8 folders, 2 steps", "each step runs once", f"{runs} runs", f"{runs / 2:.1f}")
    time.sleep(1.1)
    hits(world, "`torch/extension.h`", folders[0], steps(folders[0])[0])

    fresh = [new_folder() for _ in range(7 * len(TOOLS))]
    time.sleep(1.1)

    def rebuild(tool):
        folder = fresh.pop()
        return timed(world, folder, *([tool, *step] for step in steps(folder)))

    tools = [name for name in TOOLS if name != "sccache"]  # it would compile in each new folder
    race("Extension in a new folder (ccache with base_dir)", "5x ccache", 7, rebuild, tools)
    assert world.stats()["builds"] == before + runs
    cold(world, "extension", folders[0], steps(folders[0]), 2)


def main():
    parts = {"c": small_c, "cub": cub, "torch": torch_extension}
    chosen = sys.argv[1:] or ["c", *["cub"] * bool(NVCC)]
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    print("| Measure | Target | Figure | Ratio |\n|---|---|---|---|")
    with World() as world:
        world.start()
        if "sccache" in PEERS:
            world.env["SCCACHE_SERVER_UDS"] = str(world.root / "sccache")
            world.run(PEERS["sccache"], "--start-server")
            world.cleanup.callback(world.run, PEERS["sccache"], "--stop-server")
        for name, part in parts.items():
            if name in chosen:
                part(world)
        world.stop()
        world.daemon = None  # keeps its log out of the table


if __name__ == "__main__":
    main()
