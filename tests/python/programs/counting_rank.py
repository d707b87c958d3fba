"""Runs matmul_rank.py, and then reports its winner and how many benchmarks it ran itself."""

import json
import os
import runpy

import triton.testing

from kerncache.adapters.tuning import _gpu

benchmarks = []
do_bench, find = triton.testing.do_bench, _gpu.find


def counted(*args, **kwargs):
    benchmarks.append(args)
    return do_bench(*args, **kwargs)


triton.testing.do_bench = counted
if os.environ.get("AS_IF_ON_ITS_OWN_GPU"):
    _gpu.find = lambda index: find(index)._replace(uuid=str(os.getpid()))
matmul = runpy.run_path(os.path.join(os.path.dirname(__file__), "matmul_rank.py"))["matmul"]
print(json.dumps({"benchmarked": len(benchmarks), "winner": str(matmul.best_config)}))
