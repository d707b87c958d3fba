"""Fields that several adapters give their entries."""

from collections.abc import Iterable, Mapping
from typing import Any

from .._fields import Digest, Pairs


def shape_text(sizes: Iterable[object]) -> str:
    return "x".join(map(str, sizes)) or "scalar"


def dtype_text(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


def distinct(items: Iterable[object]) -> str:
    """Each item once, in the order in which they first appear."""
    return ",".join(dict.fromkeys(map(str, items)))


def tensor_fields(values: Iterable[Any]) -> Pairs:
    """For those of the values that are tensors."""
    tensors = [each for each in values if hasattr(each, "shape") and hasattr(each, "dtype")]
    if tensors:
        yield "shapes", ",".join(shape_text(each.shape) for each in tensors)
        yield "dtypes", distinct(dtype_text(each.dtype) for each in tensors)


def constant_fields(constants: Mapping[str, Any]) -> Pairs:
    """For a Triton kernel's constants, which may be other kernels."""
    for name, value in constants.items():
        if type(value).__name__ == "constexpr":
            value = value.value
        yield name, Digest(value.cache_key) if hasattr(value, "cache_key") else value
