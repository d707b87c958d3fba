"""Decompositions, lowerings and patterns that code outside PyTorch has added to the compiler."""

import functools
import sys
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from ._code import file_of
from ._installed import is_pytorch_or_python

_TABLES = [
    ("torch._decomp", "decomposition_table"),
    ("torch._inductor.decomposition", "decompositions"),
    ("torch._inductor.lowering", "lowerings"),
    ("torch._inductor.lowering", "user_lowerings"),
]
_PASSES = [
    ("torch._inductor.fx_passes.joint_graph", "pass_patterns"),
    ("torch._inductor.fx_passes.post_grad", "pass_patterns"),
]
_DEEPEST_WRAPPER = 4


def _held(function: Any, depth: int) -> Iterator[FunctionType]:
    """The function, and those that it wraps."""
    if isinstance(function, functools.partial):
        yield from _held(function.func, depth)
    elif isinstance(function, FunctionType) and depth:
        yield function
        for cell in function.__closure__ or ():
            try:
                yield from _held(cell.cell_contents, depth - 1)
            except ValueError:  # not assigned yet
                continue


@functools.cache
def _foreign(function: Any) -> list[FunctionType]:
    held = _held(function, _DEEPEST_WRAPPER)
    return [each for each in held if not is_pytorch_or_python(file_of(each))]


def _registered() -> Iterator[tuple[Any, Any]]:
    for module, name in _TABLES:
        yield from list(getattr(sys.modules.get(module), name, {}).items())
    for module, name in _PASSES:
        for matcher in getattr(sys.modules.get(module), name, ()):
            for target, entries in list(matcher.patterns.items()):
                for entry in entries:
                    yield target, entry.extra_check
                    yield target, getattr(entry, "handler", None)


def foreign_extensions() -> list[tuple[str, list[FunctionType]]]:
    """The name of each operator that has some, with its functions."""
    functions = (FunctionType, functools.partial)
    found = [(op, _foreign(each)) for op, each in _registered() if isinstance(each, functions)]
    named = [(getattr(op, "__name__", None) or str(op), held) for op, held in found if held]
    return sorted(named, key=lambda item: item[0])
