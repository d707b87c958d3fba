"""Extern stubs."""

import ctypes
import json
import weakref
from typing import Any

from .._client import StrPath, c_string
from ._library import check, library, text


class Externs:
    """Stubs for the functions of libdevice, read from LLVM bitcode or text.

    `operations` maps each name to its overloads, and `skipped` each other definition to the reason.
    """

    def __init__(
        self, lib_path: StrPath, lib_name: str = "libdevice", llvm_dis: StrPath | None = None
    ) -> None:
        self._handle = ctypes.c_void_p()
        program = c_string(llvm_dis) if llvm_dis else None
        check(
            library().kc_externs_read(self._handle, c_string(lib_name), c_string(lib_path), program)
        )
        weakref.finalize(self, library().kc_externs_free, self._handle)
        found = json.loads(text(library().kc_externs_json(self._handle)))
        self.operations: dict[str, list[dict[str, Any]]] = {
            operation["name"]: operation["overloads"] for operation in found["operations"]
        }
        self.skipped: dict[str, str] = {item["symbol"]: item["reason"] for item in found["skipped"]}

    @property
    def python(self) -> str:
        return text(library().kc_externs_python(self._handle))

    @property
    def header(self) -> str:
        return text(library().kc_externs_header(self._handle))

    def write(self, folder: StrPath) -> None:
        """Writes libdevice.py and libdevice.h."""
        check(library().kc_externs_write(self._handle, c_string(folder)))
