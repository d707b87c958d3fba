"""Describes a kernel's arguments and settings in terms that are the same in every process."""

from collections.abc import Mapping, Set
from typing import Any

_DESCRIPTOR_FIELDS = ("base", "shape", "strides", "block_shape", "padding", "layout")
_ALIGNMENT = 16  # Triton compiles another kernel for a pointer that is not a multiple of this


class UnknownValueError(Exception):
    """A value has no description that another process would arrive at."""


def describe(value: Any) -> Any:
    """Leaves out a tensor's device, address and contents."""
    if value is None or isinstance(value, (bool, int, float, str, bytes)):
        return value
    if isinstance(value, (list, tuple)):
        return [describe(item) for item in value]
    if isinstance(value, Mapping):
        return sorted(ascii(describe(item)) for item in value.items())
    if isinstance(value, Set):
        return sorted(ascii(describe(item)) for item in value)
    if hasattr(value, "block_shape"):
        return [describe(getattr(value, field, None)) for field in _DESCRIPTOR_FIELDS]
    if hasattr(value, "data_ptr"):
        strides = value.stride() if hasattr(value, "stride") else None
        layout = describe([getattr(value, "shape", None), strides])
        return [str(value.dtype), layout, value.data_ptr() % _ALIGNMENT == 0]
    if hasattr(value, "cache_key"):  # a @triton.jit function
        return value.cache_key
    if type(value).__name__ == "constexpr":
        return describe(value.value)
    if code := getattr(value, "__code__", None):  # a hook
        return describe(code)
    if hasattr(value, "co_code"):
        return [value.co_code, value.co_names, describe(value.co_consts)]
    text = repr(value)
    if " at 0x" in text:
        raise UnknownValueError(text)
    return text


def describe_argument(value: Any) -> Any:
    """The same for an argument that the kernel gets at run time. A float there is data."""
    return "float" if isinstance(value, float) else describe(value)
