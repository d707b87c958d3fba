"""Tensor descriptors."""

import ctypes
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._library import check, library
from ._memory import MAX_RANK, CTensor, TensorError, from_dlpack, locate

__all__ = ["TensorDescriptor", "TensorError"]

_PADDINGS = ("zero", "nan")  # in the order of kc_padding
_MAP_SIZE = 128


def _integer(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, and must be an integer") from None


def _fitting(name: str, value: Any, bits: int = 64) -> int:
    number = _integer(name, value)
    if abs(number) >= 2 ** (bits - 1):
        raise TensorError(f"range: {name} is {number}, and must fit in {bits} bits")
    return number


def _shrink_valid(field: str, values: list[int], element_size: int) -> list[int]:
    """The rules set no upper limit on sizes and outer strides, but kc_tensor's fields have one.

    So a value beyond it that keeps the rules is replaced by 16, which keeps them too.
    """

    def is_valid(i: int, value: int) -> bool:
        if field == "strides":
            return i < len(values) - 1 and value * element_size % 16 == 0
        return field == "shape"

    return [
        16 if value >= 2**63 and is_valid(i, value) else value for i, value in enumerate(values)
    ]


@dataclass
class TensorDescriptor:
    """What the bulk copy engine needs to know of a tensor, with the fields of Triton's class.

    `base` is a PyTorch tensor or anything with __dlpack__, such as a CuPy or NumPy array. Strides
    count elements. A broken rule raises TensorError.
    """

    base: Any
    shape: Sequence[int]
    strides: Sequence[int]
    block_shape: Sequence[int]
    padding: str = "zero"
    round_f32_to_tf32: bool = False

    def __post_init__(self) -> None:
        tensor = self._native(for_map=False)
        check(library().kc_tensor_validate(ctypes.byref(tensor)), TensorError)

    @staticmethod
    def from_tensor(
        tensor: Any,
        block_shape: Sequence[int],
        padding: str = "zero",
        round_f32_to_tf32: bool = False,
    ) -> "TensorDescriptor":
        if hasattr(tensor, "data_ptr"):
            shape, strides = tensor.shape, tensor.stride()
        else:
            found = from_dlpack(tensor)
            shape, strides = found.shape[: found.rank], found.strides[: found.rank]
        return TensorDescriptor(tensor, shape, strides, block_shape, padding, round_f32_to_tf32)

    def validate_map(self, swizzle: int = 0) -> None:
        """Checks the narrower limits of a CUtensorMap. Needs no driver."""
        check(library().kc_tensor_validate_map(ctypes.byref(self._native(swizzle))), TensorError)

    def encode(self, swizzle: int = 0) -> bytes:
        """The 128 bytes of a CUtensorMap, from the driver. The thread needs a CUDA context.

        `swizzle` is the span of the block's swizzle in shared memory: 0, 32, 64 or 128 bytes.
        """
        encoded = ctypes.create_string_buffer(_MAP_SIZE)
        check(library().kc_tensor_encode(ctypes.byref(self._native(swizzle)), encoded), TensorError)
        return encoded.raw

    def to_triton(self) -> Any:
        """The same descriptor in Triton's class, which alone a Triton kernel takes. For PyTorch."""
        from triton.tools.tensor_descriptor import TensorDescriptor as Theirs

        block_shape = list(map(operator.index, self.block_shape))  # Triton takes only `int` there
        lists = list(self.shape), list(self.strides), block_shape
        rounding = {"round_f32_to_tf32": True} if self.round_f32_to_tf32 else {}  # not in 3.6
        return Theirs(self.base, *lists, self.padding, **rounding)

    def _native(self, swizzle: int = 0, *, for_map: bool = True) -> CTensor:
        tensor = locate(self.base)
        tensor.rank = len(self.shape)
        for name in ("shape", "strides", "block_shape"):
            values = getattr(self, name)
            if len(values) != tensor.rank:
                raise TensorError(
                    f"rank: {name} has {len(values)} dimensions, and shape has {tensor.rank}"
                )
            numbers = [_integer(f"{name}[{i}]", value) for i, value in enumerate(values)]
            if not for_map:
                numbers = _shrink_valid(name, numbers, library().kc_dtype_size(tensor.dtype))
            for i, number in enumerate(numbers[:MAX_RANK]):
                getattr(tensor, name)[i] = _fitting(f"{name}[{i}]", number)
        if self.padding not in _PADDINGS:
            raise TensorError(
                f"padding: the padding is {self.padding!r}, and must be 'zero' or 'nan'"
            )
        tensor.padding = _PADDINGS.index(self.padding)
        tensor.round_f32_to_tf32 = bool(self.round_f32_to_tf32)
        tensor.swizzle = _fitting("swizzle", swizzle, 32)
        return tensor
