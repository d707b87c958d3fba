"""What the jobs of the tests share. Matrix products compile to calls of ATen, with no C++."""

import json
import os

import torch
from torch._dynamo.utils import counters

__all__ = ["check", "compare", "matrix", "os", "product", "say", "torch"]


def say(value):
    with open(os.environ["REPORT"], "a") as report:
        print(json.dumps(value), file=report)


def product(a, b):
    return a @ b


def matrix(rows=4, columns=4, dtype=torch.float32, grad=False):
    return torch.randn(rows, columns, dtype=dtype, requires_grad=grad)


def compare(function, *inputs, **options):
    """Compiles the function, and compares its result and gradients with eager mode's."""
    torch._dynamo.reset()
    counters.clear()
    results = [each(*inputs) for each in (torch.compile(function, **options), function)]
    torch.testing.assert_close(*results)
    if leaves := [each for each in inputs if getattr(each, "requires_grad", False)]:
        seed = torch.randn_like(results[0])
        torch.testing.assert_close(*(torch.autograd.grad(each, leaves, seed) for each in results))


def check(function, *inputs, **options):
    """The same, and says "hit" if nothing was traced again, or "miss" if something was compiled."""
    compare(function, *inputs, **options)
    if counters["inductor"]["fxgraph_cache_miss"] or not counters["inductor"]["fxgraph_cache_hit"]:
        say("miss")
    else:
        say("hit" if counters["aot_autograd"]["autograd_cache_hit"] else "traced")
