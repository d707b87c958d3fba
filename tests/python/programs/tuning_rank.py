"""One rank that has Inductor tune small products and reductions. It prints a JSON report."""

import json
import sys

import torch
from torch._dynamo.utils import counters
from torch._inductor import config
from torch._inductor.runtime.benchmarking import benchmarker
from torch._inductor.runtime.triton_heuristics import CachingAutotuner

report = {"benchmarks": 0, "winners": {}}
benchmark, run = type(benchmarker).benchmark_gpu, CachingAutotuner.run


def counted(*args, **kwargs):
    report["benchmarks"] += 1
    return benchmark(*args, **kwargs)


def noted(kernel, *args, **kwargs):
    result = run(kernel, *args, **kwargs)
    if not kwargs.get("benchmark_run"):
        report["winners"][kernel.fn.__name__] = str(kernel.launchers[0].config)
    return result


def model(a, b):
    batch = torch.baddbmm(b, torch.bmm(b, b), b)
    return torch.addmm(a[0], a, a).softmax(1), batch.sin()


type(benchmarker).benchmark_gpu, CachingAutotuner.run = counted, noted
config.benchmark_epilogue_fusion = False  # which each rank would measure for itself
torch.manual_seed(0)
a = torch.randn(32, 32, device="cuda", dtype=torch.float16) / 4
b = torch.randn(64, 32, 32, device="cuda", dtype=torch.float16) / 4
print("ready", flush=True)
sys.stdin.readline()
result = torch.compile(model, mode="max-autotune-no-cudagraphs")(a, b)
torch.testing.assert_close(result, model(a, b), atol=0.02, rtol=0.02)
print(json.dumps(report | {"compiled": counters["inductor"]["fxgraph_cache_miss"]}))
