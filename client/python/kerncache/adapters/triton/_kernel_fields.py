"""The fields of a compiled kernel: the parts of Triton's key, by their names."""

import dataclasses
from types import FrameType
from typing import Any

import triton

from ..._fields import Digest, Pairs
from .._described import constant_fields

_MOST_CONSTANTS = 36  # which leaves room for the other fields
_ALWAYS_GIVEN = ("num_warps", "num_stages")
# These follow from the target, or name folders that the key leaves out.
_LEFT_OUT = ("arch", "backend_name", "extern_libs", "max_num_imprecise_acc_default", "warp_size")


def _argument_name(source: Any, path: tuple[int, ...]) -> str:
    """A path leads to an argument, and then into its tuples."""
    return str(source.fn.arg_names[path[0]]) + "".join(f"[{index}]" for index in path[1:])


def _constants(source: Any) -> dict[str, Any]:
    constants = {_argument_name(source, path): value for path, value in source.constants.items()}
    for (name, _), (value, _) in source.fn.used_global_vals.items():
        if type(value).__name__ == "constexpr":
            constants.setdefault(name, value)
    return dict(list(constants.items())[:_MOST_CONSTANTS])


def _options(options: Any) -> Pairs:
    """Those that are not at their defaults."""
    for field in dataclasses.fields(options):
        value = getattr(options, field.name)
        if field.name in _LEFT_OUT or field.name.endswith("_dtypes"):
            continue
        if field.name in _ALWAYS_GIVEN or value != field.default:
            yield field.name, value


def _arguments(source: Any) -> Pairs:
    types = [f"{name}:{kind}" for name, kind in source.signature.items() if kind != "constexpr"]
    yield "signature", ",".join(types)
    aligned = [
        path for path, attributes in source.attrs.items() if "divisibility" in str(attributes)
    ]
    yield "divisible_by_16", ",".join(_argument_name(source, path) for path in aligned) or "none"
    # Triton's key has the line at which the kernel starts.
    yield "first_line", source.fn.starting_line_number
    yield "source of what it calls", Digest(source.fn.cache_key, derived=True)


def kernel_fields(frame: FrameType) -> Pairs:
    """`frame` is the running call of triton.compile(), which hands its cache only a digest."""
    call = frame.f_locals
    source, target = call["src"], call["target"]
    is_python = hasattr(source, "fn")  # else it is a file of IR
    yield "source", Digest(source.fn.src if is_python else source.src)
    yield "target", f"{target.backend}:{target.arch}"
    if is_python:
        yield from constant_fields(_constants(source))
    yield from _options(call["options"])
    yield "triton", triton.__version__
    yield from call["env_vars"].items()
    if is_python:
        yield from _arguments(source)
    yield "build of Triton", Digest(triton.runtime.cache.triton_key(), derived=True)
    yield "assembler", Digest(call["backend"].hash(), derived=True)
