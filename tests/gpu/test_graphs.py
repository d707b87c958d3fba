"""A fresh container gets torch.compile's graphs from the store, and the results of eager mode."""

import json
import textwrap

import pytest

PRELUDE = """
import json, torch
from torch import nn
from torch._dynamo.utils import counters

torch.manual_seed(0)
torch.set_default_device("cuda")

def compare(function, *inputs, steps=1, **options):
    compiled = torch.compile(function, **options)
    leaves = list(function.parameters()) if isinstance(function, nn.Module) else []
    leaves += [each for each in inputs if each.requires_grad]

    def results(step):
        result = step(*inputs)
        gradients = torch.autograd.grad(result.float().square().mean(), leaves) if leaves else ()
        return [each.clone() for each in (result, *gradients)]

    for _ in range(steps):
        torch.compiler.cudagraph_mark_step_begin()
        torch.testing.assert_close(results(compiled), results(function), atol=0.02, rtol=0.02)
"""
REPORT = """
print(json.dumps([counters["inductor"][f"fxgraph_cache_{each}"] for each in ("miss", "hit")]))
"""
JOBS = {
    "convolutions": """
        layers = nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.SiLU(), nn.Conv2d(16, 8, 3)
        model = nn.Sequential(*layers).to(memory_format=torch.channels_last)
        compare(model, torch.randn(4, 3, 32, 32))
    """,
    "cuda graphs": """
        model = nn.Sequential(nn.Linear(64, 64), nn.GELU(), nn.LayerNorm(64))
        compare(model, torch.randn(8, 64), steps=4, mode="reduce-overhead")
    """,
    "changing shapes": """
        model = nn.TransformerEncoderLayer(64, 4, 128, dropout=0, batch_first=True)
        for length in (16, 24, 40):
            compare(model, torch.randn(2, length, 64))
    """,
    "autocast": """
        model = nn.Sequential(nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 8))
        with torch.autocast("cuda", torch.bfloat16):
            compare(model, torch.randn(8, 64))
    """,
    "flex attention": """
        from torch.nn.attention.flex_attention import flex_attention

        def attend(qkv):
            return flex_attention(*qkv, score_mod=lambda score, b, h, q, k: score + (k - q) / 64)

        compare(attend, torch.randn(3, 1, 2, 128, 64, dtype=torch.float16, requires_grad=True))
    """,
    "optimizer": """
        weights = [nn.Parameter(torch.ones(64)) for _ in range(2)]
        for weight, wrap in zip(weights, (torch.compile, lambda step: step)):
            weight.grad = torch.arange(64.0)
            wrap(torch.optim.AdamW([weight], lr=0.1).step)()
        torch.testing.assert_close(*weights)
    """,
    "own kernel": """
        import triton, triton.language as tl

        @triton.autotune([triton.Config({"BLOCK": block}) for block in (64, 256)], key=[])
        @triton.jit
        def triple(source, out, BLOCK: tl.constexpr):
            at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            tl.store(out + at, tl.load(source + at) * 3)

        def function(x):
            out = torch.empty_like(x)
            triple[lambda meta: (x.numel() // meta["BLOCK"],)](x.sin(), out)
            return out + 1

        compare(function, torch.randn(1024))
    """,
}


@pytest.mark.parametrize("name", JOBS)
def test_a_fresh_container_compiles_nothing(kc, in_container, name):
    pytest.importorskip("torch")
    script = kc.write("job.py", PRELUDE + textwrap.dedent(JOBS[name]) + REPORT)

    def run(container, **variables):
        """How many graphs were compiled, and how many were loaded."""
        return json.loads(in_container(container, script, timeout=600, **variables).stdout)

    compiled, _ = run("first")
    assert compiled > 0
    assert run("second", KERNCACHE_REQUIRE_HIT=1) == [0, compiled]
