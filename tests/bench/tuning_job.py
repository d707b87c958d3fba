"""One rank of bench_tuning.py: imports, waits for a line, and gets a first, tuned result.

After each further line it times the tuned code, which it has the GPU to itself for.
"""

import itertools
import json
import sys
import time

import torch
import triton
import triton.language as tl
import triton.testing

SIZE = 2048
CONFIGS = [
    triton.Config({"BM": m, "BN": n, "BK": k}, num_warps=4, num_stages=stages)
    for stages, m, n, k in itertools.product((3, 4), (32, 64, 128), (64, 128), (32, 64))
]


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


def product(a, b):
    out = torch.empty_like(a)
    matmul[lambda meta: (SIZE // meta["BM"], SIZE // meta["BN"])](a, b, out, SIZE)
    return out


def layers(a, b):
    hidden = torch.nn.functional.gelu(a @ b.T)
    return torch.nn.functional.layer_norm(hidden @ b[: SIZE // 2].T, [SIZE // 2])


benchmarks = []


def count_calls(owner, name):
    original = getattr(owner, name)

    def counted(*args, **kwargs):
        benchmarks.append(name)
        return original(*args, **kwargs)

    setattr(owner, name, counted)


phases = {}
if sys.argv[1] == "triton":
    tuned, eager = product, torch.matmul
    count_calls(triton.testing, "do_bench")
else:
    from torch._dynamo.utils import compilation_time_metrics as phases
    from torch._inductor.runtime.benchmarking import benchmarker

    eager = layers
    count_calls(type(benchmarker), "benchmark_gpu")
torch.manual_seed(0)
a, b = (torch.randn(SIZE, SIZE, device="cuda", dtype=torch.float16) / 8 for _ in range(2))
expected = eager(a, b)
torch.cuda.synchronize()
print("imported", flush=True)
sys.stdin.readline()

start = time.perf_counter()
if eager is layers:
    tuned = torch.compile(layers, mode="max-autotune-no-cudagraphs")
result = tuned(a, b)
torch.cuda.synchronize()
report = {"seconds": time.perf_counter() - start, "benchmarks": len(benchmarks)}
print(
    json.dumps(report | {"phases": {name: sum(each) for name, each in phases.items()}}), flush=True
)

torch.testing.assert_close(result, expected, atol=0.05, rtol=0.02)
for _ in sys.stdin:
    milliseconds = triton.testing.do_bench_cudagraph(lambda: tuned(a, b), 5, return_mode="median")
    print(1000 * milliseconds, flush=True)
