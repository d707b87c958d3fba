"""Notes each program that XLA really compiles."""

import os

import jax
import jax.numpy as jnp
import numpy as np
from jax._src import compiler

X = np.arange(16, dtype=np.float32).reshape(4, 4) / 16
compiled = []
during_compile = []
_compile = compiler.backend_compile_and_load


def _noting(backend, module, *arguments):
    compiled.append(module.operation.attributes["sym_name"].value)
    for call in during_compile:
        call()
    return _compile(backend, module, *arguments)


compiler.backend_compile_and_load = _noting


def step(x):
    return jnp.sin(x) @ x


def compiles(function=step, x=X, **options):
    """Whether XLA compiled the function, which must compute what step() does."""
    compiled.clear()
    result = jax.jit(function, **options)(x)
    np.testing.assert_allclose(result, np.sin(x) @ np.asarray(x), rtol=1e-5)
    return bool(compiled)


def join():
    """Joins the other process of the job."""
    address = f"127.0.0.1:{os.environ['PORT']}"
    jax.distributed.initialize(
        address,
        num_processes=2,
        process_id=int(os.environ["RANK"]),
        coordinator_bind_address=address,
        cluster_detection_method="deactivate",
    )


def _meet():
    """As XLA's autotuning does on GPUs, a compile waits for that of the other process."""
    jax._src.distributed.global_state.client.wait_at_barrier("compile", 30_000)


def compiles_jointly():
    """Whether XLA compiled a sum over both processes."""
    mesh = jax.sharding.Mesh(np.array(jax.devices()), "rows")
    rows = jax.NamedSharding(mesh, jax.P("rows"))
    x = jax.make_array_from_callback(X.shape, rows, X.__getitem__)
    compiled.clear()
    during_compile.append(_meet)
    total = jax.jit(jnp.sum, out_shardings=jax.NamedSharding(mesh, jax.P()))(x)
    during_compile.clear()
    assert float(total) == X.sum()
    return bool(compiled)
