"""Launches what the adapters for JAX, CuTe DSL and Helion took from the store."""

import textwrap
from importlib.util import find_spec

import pytest

JAX = """
    import jax, jax.numpy as jnp, numpy as np

    assert jax.default_backend() == "gpu"
    x = np.linspace(-1, 1, 256 * 256, dtype=np.float32).reshape(256, 256)
    gradient = jax.jit(jax.grad(lambda w: jnp.tanh(jnp.dot(x, w, precision="highest")).sum()))
    expected = x.T @ (1 - np.tanh(x @ (x / 64)) ** 2)
    np.testing.assert_allclose(gradient(x / 64), expected, rtol=1e-3, atol=1e-3)
"""
CUTE = """
    import torch
    from cutlass import cute

    @cute.kernel
    def triple(tensor):
        index, _, _ = cute.arch.thread_idx()
        tensor[index] = tensor[index] * 3

    @cute.jit
    def launch(tensor):
        triple(tensor).launch(grid=(1, 1, 1), block=(32, 1, 1))

    values = torch.arange(32.0, device="cuda")
    tensor = cute.runtime.from_dlpack(values)
    cute.compile(launch, tensor)(tensor)
    assert values.tolist() == [3.0 * index for index in range(32)]
"""
ATTENTION = """
    import torch
    from flash_attn.cute import flash_attn_func

    def expected(q, k, v):
        heads_first = [each.float().transpose(1, 2) for each in (q, k, v)]
        attention = torch.nn.functional.scaled_dot_product_attention
        return attention(*heads_first, is_causal=True).transpose(1, 2).bfloat16()

    torch.manual_seed(0)
    qkv = torch.randn(3, 2, 256, 4, 128, dtype=torch.bfloat16, device="cuda", requires_grad=True)
    found = flash_attn_func(*qkv, causal=True)
    results = found[0] if isinstance(found, tuple) else found, expected(*qkv)
    torch.testing.assert_close(*results, rtol=0.05, atol=0.05)
    gradients = [torch.autograd.grad(result.square().sum(), qkv)[0] for result in results]
    torch.testing.assert_close(*gradients, rtol=0.1, atol=0.25)
"""
HELION = """
    import helion, helion.language as hl, torch

    @helion.kernel(autotune_effort="quick")
    def add(a, b):
        out = torch.empty_like(a)
        for tile in hl.tile(a.size(0)):
            out[tile] = a[tile] + b[tile]
        return out

    if __name__ == "__main__":
        a, b = torch.randn(2, 1 << 16, device="cuda").unbind()
        torch.testing.assert_close(add(a, b), a + b)
"""


@pytest.mark.parametrize(
    "package, text",
    [("jax", JAX), ("cutlass", CUTE), ("flash_attn", ATTENTION), ("helion", HELION)],
    ids=["jax", "cute", "attention", "helion"],
)
def test_a_fresh_container_computes_the_right_numbers_from_the_store(
    kc, in_container, package, text
):
    if not find_spec(package):
        pytest.skip(f"{package} is not installed")
    script = kc.write("job.py", textwrap.dedent(text))

    def run(container, **variables):
        in_container(container, script, timeout=900, JAX_PLATFORMS="cuda", **variables)

    run("first")
    hits = kc.stats()["hits"]
    run("second", KERNCACHE_REQUIRE_HIT=1, HELION_ASSERT_CACHE_HIT=1)
    assert kc.stats()["hits"] > hits
