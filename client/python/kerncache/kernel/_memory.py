"""Where a framework's tensor lies and what it holds, as a kc_tensor."""

import ctypes
from ctypes import c_char_p, c_int32, c_int64, c_uint64, c_void_p, py_object
from typing import Any

from ._library import InputError, check, library

MAX_RANK = 5
_CPU, _CUDA, _CUDA_HOST, _ROCM, _CUDA_MANAGED = 1, 2, 3, 10, 13  # DLPack's device types
_VERSIONED_OFFSET = 32  # of the DLTensor in a DLManagedTensorVersioned
_WITHOUT_STORAGE = ("FakeTensor", "FunctionalTensor")
_TRITONS_NAMES = {"bf16": "bfloat16", "int1": "bool"}  # the types whose size would mislead

_capsule_name = ctypes.PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class TensorError(InputError):
    """A descriptor breaks a rule. The message names the rule and the value."""

    @property
    def rule(self) -> str:
        return str(self).partition(":")[0]


class CTensor(ctypes.Structure):
    _fields_ = (
        ("base", c_void_p),
        ("dtype", c_int32),
        ("rank", c_int32),
        ("shape", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
        ("block_shape", c_int64 * MAX_RANK),
        ("padding", c_int32),
        ("round_f32_to_tf32", c_int32),
        ("swizzle", c_int32),
        ("device_type", c_int32),
        ("reserved", c_uint64 * 8),
    )


def _is_floating(dtype: Any) -> bool:
    if hasattr(dtype, "is_floating"):  # one of Triton's types, as triton.reinterpret() sets them
        return bool(dtype.is_floating())
    return bool(getattr(dtype, "is_floating_point", False))


def _dtype(dtype: Any) -> int:
    """A type that the library has no name for, such as complex32, is copied by its size."""
    name = str(dtype).rpartition(".")[2]
    found: int = library().kc_dtype_from_name(_TRITONS_NAMES.get(name, name).encode())
    if not found:
        kind = "float" if _is_floating(dtype) else "uint"
        found = library().kc_dtype_from_name(f"{kind}{8 * dtype.itemsize}".encode())
    if not found:
        raise TensorError(f"dtype: {dtype} is not supported")
    return found


def _from_torch(base: Any) -> CTensor:
    """PyTorch's own calls work where its DLPack does not: without storage, or with gradients."""
    address = None if type(base).__name__ in _WITHOUT_STORAGE else base.data_ptr()
    on_cpu = address and getattr(base, "is_cpu", False)
    device = (_CUDA_HOST if base.is_pinned() else _CPU) if on_cpu else 0
    return CTensor(base=address, dtype=_dtype(base.dtype), device_type=device)


def _capsule(base: Any) -> Any:
    # Only the address is read, so no stream needs to wait.
    on_gpu = base.__dlpack_device__()[0] in (_CUDA, _CUDA_MANAGED, _ROCM)
    stream = {"stream": -1} if on_gpu else {}
    try:
        return base.__dlpack__(max_version=(1, 1), **stream)
    except TypeError:  # a producer from before DLPack 1.0
        return base.__dlpack__(**stream)


def from_dlpack(base: Any) -> CTensor:
    """The capsule stays unconsumed, so it releases the producer's record when it goes."""
    if not hasattr(base, "__dlpack__"):
        raise TypeError(
            f"{type(base).__name__} is no tensor: it has neither data_ptr nor __dlpack__"
        )
    try:
        capsule = _capsule(base)
    except BufferError as error:
        raise TensorError(f"dlpack: {error}") from error
    name = _capsule_name(capsule)
    address = _capsule_pointer(capsule, name)
    if name == b"dltensor_versioned":
        address += _VERSIONED_OFFSET
    tensor = CTensor()
    check(library().kc_tensor_from_dlpack(ctypes.byref(tensor), address), TensorError)
    return tensor


def locate(base: Any) -> CTensor:
    """Sets at least the base, the type and the device."""
    return _from_torch(base) if hasattr(base, "data_ptr") else from_dlpack(base)
