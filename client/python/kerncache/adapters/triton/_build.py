"""Sends Triton's C modules through the traced path, past a cache that knows only their source."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from triton import knobs
from triton.runtime import build

from ... import _modules
from ..._errors import CompileError, Error, MissError
from ..._fallback import fall_back
from ._seams import seams

_CALLS = (
    "compile_module_from_src",
    "compile_module_from_file",
    "compile_so_from_src",
    "compile_so_from_file",
)


def _traced(ours: Callable[..., Any], original: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def call(*args: Any, **kwargs: Any) -> Any:
        if not getattr(knobs.build, "impl", None):
            try:
                return ours(*args, **kwargs)
            except (CompileError, MissError):
                raise
            except Error as error:
                fall_back("build", error, "Triton builds its C modules itself")
        return original(*args, **kwargs)

    return call


def install() -> None:
    # Triton 3.6 has only the first.
    for name in [name for name in _CALLS if hasattr(build, name)] or _CALLS:
        ours = getattr(_modules, name)
        theirs = list(inspect.signature(seams.find(build.__name__, name)).parameters)
        if theirs != list(inspect.signature(ours).parameters)[: len(theirs)]:
            raise seams.other_arguments(name)
        seams.replace(build.__name__, name, functools.partial(_traced, ours))
