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


def _integer(name: str, value: Any, bits: int = 64) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, and must be an integer") from None
    if abs(number) >= 2 ** (bits - 1):
        raise TensorError(f"range: {name} is {number}, and must fit in {bits} bits")
    return number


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
        check(library().kc_tensor_validate(ctypes.byref(self._native())), TensorError)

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

        lists = list(self.shape), list(self.strides), list(self.block_shape)
        rounding = {"round_f32_to_tf32": True} if self.round_f32_to_tf32 else {}  # not in 3.6
        return Theirs(self.base, *lists, self.padding, **rounding)

    def _native(self, swizzle: int = 0) -> CTensor:
        tensor = locate(self.base)
        tensor.rank = len(self.shape)
        for name in ("shape", "strides", "block_shape"):
            values = getattr(self, name)
            if len(values) != tensor.rank:
                raise TensorError(
                    f"rank: {name} has {len(values)} dimensions, and shape has {tensor.rank}"
                )
            for i, value in zip(range(MAX_RANK), values, strict=False):
                getattr(tensor, name)[i] = _integer(f"{name}[{i}]", value)
        if self.padding not in _PADDINGS:
            raise TensorError(
                f"padding: the padding is {self.padding!r}, and must be 'zero' or 'nan'"
            )
        tensor.padding = _PADDINGS.index(self.padding)
        tensor.round_f32_to_tf32 = bool(self.round_f32_to_tf32)
        tensor.swizzle = _integer("swizzle", swizzle, 32)
        return tensor
