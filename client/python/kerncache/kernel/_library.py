"""libkerncache-kernel as its headers declare it, and its errors as exceptions."""

import ctypes
import functools
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any, NoReturn

from .. import _library as core
from .._errors import Error
from .._native import library_path

INVALID = 1

# The type that each function returns, then those of its arguments.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "kc_kernel_error": (c_char_p,),
    "kc_kernel_status": (c_int,),
    "kc_linker_new": (c_void_p,),
    "kc_linker_free": (None, c_void_p),
    "kc_linker_set_prefix": (c_int, c_void_p, c_char_p),
    "kc_linker_add_file": (c_int, c_void_p, c_char_p),
    "kc_linker_header": (c_char_p, c_void_p),
    "kc_linker_source": (c_char_p, c_void_p),
    "kc_linker_json": (c_char_p, c_void_p),
    "kc_linker_write": (c_int, c_void_p, c_char_p),
    "kc_linker_fill_request": (c_int, c_void_p, c_void_p),
    "kc_externs_read": (c_int, POINTER(c_void_p), c_char_p, c_char_p, c_char_p),
    "kc_externs_free": (None, c_void_p),
    "kc_externs_python": (c_char_p, c_void_p),
    "kc_externs_header": (c_char_p, c_void_p),
    "kc_externs_json": (c_char_p, c_void_p),
    "kc_externs_write": (c_int, c_void_p, c_char_p),
    "kc_dtype_from_name": (c_int, c_char_p),
    "kc_dtype_size": (c_size_t, c_int),
    "kc_tensor_from_dlpack": (c_int, c_void_p, c_void_p),
    "kc_tensor_validate": (c_int, c_void_p),
    "kc_tensor_validate_map": (c_int, c_void_p),
    "kc_tensor_encode": (c_int, c_void_p, c_void_p),
    "kc_trace_new": (c_void_p,),
    "kc_trace_free": (None, c_void_p),
    "kc_trace_add_file": (c_int, c_void_p, c_char_p),
    "kc_trace_add_span": (c_int, c_void_p, c_char_p, c_char_p, c_char_p, c_int64, c_int64),
    "kc_trace_table": (c_char_p, c_void_p),
    "kc_trace_json": (c_char_p, c_void_p),
    "kc_trace_write_chrome": (c_int, c_void_p, c_char_p),
}


class InputError(Error, ValueError):
    """A header, library, descriptor or trace was refused. The message says where and why."""


@functools.cache
def library() -> ctypes.CDLL:
    core.library()  # a wheel has copies in place of links, and both must use the same one
    loaded = ctypes.CDLL(library_path("kerncache-kernel"))
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


def _raise(invalid: type[InputError]) -> NoReturn:
    status = library().kc_kernel_status()
    message = library().kc_kernel_error().decode(errors="replace")
    if status == INVALID:
        raise invalid(message)
    raise Error(message, core.library().kc_status_name(status).decode())


def check(status: int, invalid: type[InputError] = InputError) -> None:
    if status:
        _raise(invalid)


def text(result: bytes | None) -> str:
    if result is None:
        _raise(InputError)
    return result.decode(errors="replace")
