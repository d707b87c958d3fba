"""One rank that autotunes a matrix product. Its last line of output is a JSON report."""

import argparse
import contextlib
import itertools
import json
import sys
import time

import triton
import triton.language as tl

with contextlib.suppress(ImportError):
    import torch  # Triton 3.6 would import it on a kernel's first call, GPU or not

parser = argparse.ArgumentParser()
parser.add_argument("--no-gpu", action="store_true")
parser.add_argument("--configs", type=int, default=24)
parser.add_argument("--together", action="store_true", help="wait for a line before tuning")
options = parser.parse_args()

CONFIGS = [
    triton.Config({"BM": m, "BN": n, "BK": k}, num_warps=4, num_stages=stages)
    for stages, m, n, k in itertools.product((3, 4), (32, 64, 128), (64, 128), (32, 64))
][: options.configs]
SIZE = 1024


@triton.autotune(CONFIGS, key=["size"])
@triton.jit
def matmul(a, b, out, size, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    columns = tl.program_id(1) * BN + tl.arange(0, BN)
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, size, BK):
        inner = start + tl.arange(0, BK)
        left = tl.load(a + rows[:, None] * size + inner[None, :])
        right = tl.load(b + inner[:, None] * size + columns[None, :])
        total = tl.dot(left, right, total)
    tl.store(out + rows[:, None] * size + columns[None, :], total.to(tl.float16))


report = {"compiles": 0, "compile_seconds": 0.0, "own_compile_seconds": 0.0}


def count(*, cache_hit, times, **details):
    if not cache_hit:
        report["compiles"] += 1
        # The time before the first stage would include a wait for the lease.
        report["own_compile_seconds"] += times.total_lowering / 1e6


def timed_compile(*args, **kwargs):
    started = time.perf_counter()
    try:
        return triton.JITFunction._do_compile(matmul.fn, *args, **kwargs)
    finally:
        report["compile_seconds"] += time.perf_counter() - started


triton.knobs.compilation.listener = count
matmul.fn._do_compile = timed_compile

if options.no_gpu:
    import no_gpu

    a, b, out = (no_gpu.tensor(tl.float16) for _ in range(3))
else:
    a, b, out = (torch.randn(SIZE, SIZE, device="cuda", dtype=torch.float16) for _ in range(3))
if options.together:
    print("ready", flush=True)
    sys.stdin.readline()

started = time.perf_counter()
matmul[lambda meta: (SIZE // meta["BM"], SIZE // meta["BN"])](a, b, out, SIZE)
report["seconds"] = time.perf_counter() - started
report["benchmarked"] = len(matmul.configs_timings)
if not options.no_gpu:
    torch.testing.assert_close(out, a @ b, atol=0.1, rtol=0.01)
    report["matches_eager"] = True
print(json.dumps(report) + "\n", end="")  # one write, as ranks may share a pipe
