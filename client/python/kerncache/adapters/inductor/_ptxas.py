"""Gives Inductor's process and its compile workers one ptxas, and so one key for each kernel.

PyTorch 2.11 ships a ptxas, which its workers use. Their parent changes over to it only if it comes
to compile a kernel itself, and Triton may then keep the version of its own ptxas in its keys. So a
kernel's key would depend on how early the workers were up, and on whether its graph was a hit.
"""

import functools
import os
import sys
from typing import Any

from ._seams import contained, seams

_ASYNC = "torch._inductor.async_compile"
_BACKEND = "triton.backends.nvidia.compiler"
_VARIABLE = "TRITON_PTXAS_PATH"
_INSTEAD = "Inductor may compile a kernel again, with another ptxas"


@functools.cache
def _change_over() -> None:
    if _VARIABLE not in os.environ:
        seams.find(_ASYNC, "_set_triton_ptxas_path")()
        if _VARIABLE in os.environ and _BACKEND in sys.modules:
            seams.find(_BACKEND, "get_ptxas_version.cache_clear")()


def _changing_over_first(original: Any) -> Any:
    def use_process_pool(*args: Any, **kwargs: Any) -> Any:
        """Inductor asks this as it starts its workers, and as it begins on a graph for a GPU."""
        with contained(_INSTEAD):
            _change_over()
        return original(*args, **kwargs)

    return use_process_pool


def _install() -> None:
    seams.find(_ASYNC, "_set_triton_ptxas_path")
    seams.replace_method(_ASYNC, "AsyncCompile.use_process_pool", _changing_over_first)


seams.install([(_install, _INSTEAD)])
