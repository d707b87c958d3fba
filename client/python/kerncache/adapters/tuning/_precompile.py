"""Keeps max-autotune from compiling its templates twice.

Inductor's workers use the ptxas that PyTorch ships, and their parent uses Triton's. Where the two
differ, so do Triton's keys. The parent then finds nothing that its workers compiled ahead of a
benchmark, and compiles each template again, one after another. So it is told that the workers are
not up yet, and compiles them itself from the start, in threads where it can.
"""

import functools
import os
import subprocess
from typing import Any

import torch

from .._lease import calling_frame
from .._seams import Seams
from ._shared import contained

_ASYNC = "torch._inductor.async_compile"
_BLACKWELL = 100  # from which on Triton uses another ptxas, in the workers too

seams = Seams("PyTorch", importers=())


@functools.cache
def _workers_use_another_ptxas() -> bool:
    shipped = os.path.join(os.path.dirname(torch.__file__), "bin", "ptxas")
    if not os.access(shipped, os.X_OK) or os.environ.get("TRITON_PTXAS_PATH", shipped) != shipped:
        return False
    from triton.compiler.compiler import make_backend
    from triton.runtime import driver

    target = driver.active.get_current_target()
    if target.backend != "cuda" or target.arch >= _BLACKWELL:
        return False
    version = subprocess.check_output([shipped, "--version"], text=True)
    return version not in make_backend(target).hash()


def _is_ahead_of_a_benchmark() -> bool:
    if calling_frame("torch._inductor.select_algorithm", "make_precompile_fn"):
        return True
    fusing = calling_frame("torch._inductor.scheduler", "compile_kernel")
    return bool(fusing and torch._inductor.config.benchmark_epilogue_fusion)


def _unless_in_vain(original: Any) -> Any:
    def use_process_pool(*args: Any, **kwargs: Any) -> Any:
        is_up = original(*args, **kwargs)  # which also starts the workers
        with contained():
            return is_up and not (_is_ahead_of_a_benchmark() and _workers_use_another_ptxas())
        return is_up

    return use_process_pool


def _install() -> None:
    seams.replace_method(_ASYNC, "AsyncCompile.use_process_pool", _unless_in_vain)


seams.install([(_install, "max-autotune may compile its templates twice")])
