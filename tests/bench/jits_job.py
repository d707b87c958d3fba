"""One process of bench_jits.py: it imports, waits for a line, and prints its work's times."""

import json
import sys
import time
from pathlib import Path


def training_step():
    import jax
    import jax.numpy as jnp

    def loss(layers, x):
        for qkv, up, down in layers:
            q, k, v = jnp.split(jax.nn.standardize(x) @ qkv, 3, axis=-1)
            x = x + jax.nn.softmax(q @ k.mT / 8) @ v
            x = x + jax.nn.gelu(jax.nn.standardize(x) @ up) @ down
        return jnp.mean(x**2)

    @jax.jit
    def step(layers, x):
        return jax.tree.map(lambda w, g: w - 0.01 * g, layers, jax.grad(loss)(layers, x))

    def run():
        keys = iter(jax.random.split(jax.random.key(0), 13))
        shapes = [(64, 192), (64, 256), (256, 64)]
        layers = [[jax.random.normal(next(keys), shape) / 16 for shape in shapes] for _ in range(4)]
        jax.block_until_ready(step(layers, jax.random.normal(next(keys), (8, 32, 64))))

    jax.devices()
    return run


def attention_compiles():
    sys.path.insert(0, str(Path(__file__).parents[1] / "jits/programs"))
    from flash_attention import compile_attention

    return compile_attention


def attention_on_a_gpu():
    import torch
    from flash_attn.cute import flash_attn_func

    shape = (2, 1024, 8, 128)
    qkv = [torch.randn(shape, dtype=torch.bfloat16, device="cuda").requires_grad_() for _ in "qkv"]

    def run():
        result = flash_attn_func(*qkv, causal=True)
        (result[0] if isinstance(result, tuple) else result).sum().backward()
        torch.cuda.synchronize()

    return run


work = globals()[sys.argv[1]]()
print("ready", flush=True)
input()
wall, cpu = time.perf_counter(), time.process_time()
work()
print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu]), flush=True)
