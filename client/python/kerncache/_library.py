"""libkerncache as kerncache.h declares it. ctypes releases the GIL around every call."""

import ctypes
import functools
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_void_p
from enum import IntEnum
from typing import Any

from ._native import library_path

DEFAULT_TIMEOUT = -1
JOB_PAUSED = 2


class Field(IntEnum):
    SOURCE_FILE = 1
    INCLUDE_DIR = 2
    LIBRARY_DIR = 3
    LIBRARY = 4
    FLAG = 5
    COMPILER = 6
    SUFFIX = 7
    LABEL = 8
    RECEIPT = 9
    NAME_EXPRESSION = 10


class Style(IntEnum):
    TEXT = 0
    DIGEST = 1
    DERIVED = 2


class Option(IntEnum):
    RECACHE = 1
    DISABLE = 2
    NO_WAIT = 3
    REQUIRE_HIT = 4
    PRIVATE = 5
    BLOCKING = 6
    NO_SOURCE_FOLDER = 7
    PROBE = 8
    PAUSE_AT_MISS = 9
    UNREPORTED = 10
    NO_QUEUE = 11


class Outcome(IntEnum):
    HIT = 1
    BUILT = 2
    JOINED = 3
    UNCACHED = 4


# The type that each function returns, then those of its arguments.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "kc_version": (c_char_p,),
    "kc_status_name": (c_char_p, c_int),
    "kc_outcome_name": (c_char_p, c_int),
    "kc_client_new": (c_void_p, c_char_p),
    "kc_request_module": (c_void_p, c_char_p),
    "kc_request_nvrtc": (c_void_p,),
    "kc_request_group": (c_void_p, c_char_p, c_char_p, c_size_t),
    "kc_request_add": (c_int, c_void_p, c_int, c_char_p),
    "kc_request_add_source": (c_int, c_void_p, c_char_p, c_char_p, c_size_t),
    "kc_request_add_header": (c_int, c_void_p, c_char_p, c_char_p, c_size_t),
    "kc_request_describe": (c_int, c_void_p, c_int, c_char_p, c_char_p),
    "kc_request_set": (c_int, c_void_p, c_int, c_int),
    "kc_request_free": (None, c_void_p),
    "kc_report": (None, c_void_p, c_int, c_char_p, c_double, c_double),
    "kc_start": (c_void_p, c_void_p, c_void_p, c_int),
    "kc_job_wait": (c_int, c_void_p, c_int),
    "kc_job_progress": (c_char_p, c_void_p),
    "kc_job_resume": (None, c_void_p, c_void_p),
    "kc_job_finish": (c_void_p, c_void_p),
    "kc_job_free": (None, c_void_p),
    "kc_result_status": (c_int, c_void_p),
    "kc_result_cause": (c_int, c_void_p),
    "kc_result_error": (c_char_p, c_void_p),
    "kc_result_outcome": (c_int, c_void_p),
    "kc_result_reason": (c_char_p, c_void_p),
    "kc_result_diagnostics": (c_void_p, c_void_p, POINTER(c_size_t)),
    "kc_result_exit_status": (c_int, c_void_p),
    "kc_result_count": (c_size_t, c_void_p),
    "kc_result_name": (c_char_p, c_void_p, c_size_t),
    "kc_result_path": (c_char_p, c_void_p, c_size_t),
    "kc_result_shared_path": (c_char_p, c_void_p, c_size_t),
    "kc_result_save": (c_int, c_void_p, c_size_t, c_char_p),
    "kc_result_free": (None, c_void_p),
    "kc_lease_add": (c_int, c_void_p, c_char_p, c_char_p, c_size_t),
    "kc_lease_add_file": (c_int, c_void_p, c_char_p, c_char_p),
    "kc_lease_publish": (c_int, c_void_p),
    "kc_lease_fail": (None, c_void_p),
}


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(library_path("kerncache"))
    for name, (returns, *arguments) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = returns, arguments
    return loaded
