"""The adapter for JAX: XLA's executables are stored, where the user has not named a folder.

JAX computes its key for every compile, with or without a folder. So the adapter changes no
setting, and takes over where JAX has found nothing and is about to compile.
"""

import functools
import time
from typing import Any

from ..._groups import get_or_lease
from .. import after_import
from .._seams import Seams
from .._stored import contained, load_or_compile
from . import _loaded
from ._joint import load_or_compile_jointly
from ._program import Program, describe

_COMPILER = "jax._src.compiler"
_COMPILE = "_compile_and_write_cache"
_PARAMETERS = (
    "backend",
    "computation",
    "executable_devices",
    "compile_options",
    "host_callbacks",
    "module_name",
    "cache_key",
)
# A process of a job may wait for one whose GPU waits, in a collective, for it.
_PATIENCE_IN_A_JOB_SECONDS = 10.0

seams = Seams("JAX", importers=())


def _load_or_compile(program: Program, compile: Any) -> Any:
    timeout = _PATIENCE_IN_A_JOB_SECONDS if program.coordinator else None
    ask = functools.partial(
        get_or_lease, "jax", program.key, label=program.name, timeout=timeout, fields=program.fields
    )
    seconds = 0.0

    def timed_compile() -> Any:
        nonlocal seconds
        start = time.monotonic()
        executable = compile()
        seconds = time.monotonic() - start
        return executable

    return load_or_compile(
        "JAX", ask, program.load, timed_compile, lambda made: program.dump(made, seconds)
    )


def _through_the_store(original: Any) -> Any:
    @functools.wraps(original)
    def compile_and_write_cache(*args: Any, **kwargs: Any) -> Any:
        compile = functools.partial(original, *args, **kwargs)
        program = None
        with contained("JAX"):
            program = describe(*args, **kwargs)
        if program is None:
            return compile()
        if len(program.processes) > 1:
            return load_or_compile_jointly(program, compile)
        return _load_or_compile(program, compile)

    return compile_and_write_cache


def _install() -> None:
    seams.expect(_COMPILER, _COMPILE, *_PARAMETERS)
    seams.find("jax._src.lib", "xla_client.Client.deserialize_executable")
    seams.find("jax._src.lib", "xla_client.Client.live_executables")
    seams.find("jax._src.lib", "xla_client.LoadedExecutable.serialize")
    seams.replace(_COMPILER, _COMPILE, _through_the_store)
    after_import(_loaded.PICKLING, "JAX", functools.partial(_loaded.adapt_pickling, seams))


seams.install([(_install, "JAX compiles as it does without kerncache")])
