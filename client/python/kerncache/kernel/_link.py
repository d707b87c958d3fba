"""The ahead-of-time linker."""

import json
import weakref
from collections.abc import Iterable
from typing import Any

from .. import _library as core
from .._client import Request, StrPath, c_string
from ._library import check, library, text


class Linker:
    """Entry points for the kernels in headers from triton.tools.compile. For one thread at a time.

    Algorithms are numbered in the order of the headers. `kernels` describes the result.
    """

    def __init__(self, headers: Iterable[StrPath], prefix: str = "") -> None:
        if isinstance(headers, str):
            raise TypeError("headers must be a list of paths, not one path")
        self._handle = library().kc_linker_new()
        weakref.finalize(self, library().kc_linker_free, self._handle)
        check(library().kc_linker_set_prefix(self._handle, c_string(prefix)))
        for header in headers:
            check(library().kc_linker_add_file(self._handle, c_string(header)))
        linked = json.loads(text(library().kc_linker_json(self._handle)))
        self.backend: str = linked["backend"]
        self.kernels: list[dict[str, Any]] = linked["kernels"]

    @property
    def header(self) -> str:
        return text(library().kc_linker_header(self._handle))

    @property
    def source(self) -> str:
        return text(library().kc_linker_source(self._handle))

    def write(self, out: StrPath) -> None:
        """Writes OUT.h and OUT.c."""
        check(library().kc_linker_write(self._handle, c_string(out)))

    def build(
        self,
        name: str | None = None,
        *,
        flags: Iterable[StrPath] = (),
        compiler: StrPath | None = None,
        timeout: float | None = None,
    ) -> str:
        """Builds the dispatcher and the variants into one cached NAME.so, and returns its path."""
        if isinstance(flags, str):
            raise TypeError("flags must be a list of arguments, not one string")
        name = name or self.kernels[0]["name"]
        handle = core.library().kc_request_module(c_string(name))
        request = Request(handle, f"module {name}")
        check(library().kc_linker_fill_request(self._handle, handle))
        for flag in flags:
            request.add(core.Field.FLAG, flag)
        if compiler:
            request.add(core.Field.COMPILER, compiler)
        return request.get(timeout).shared_path(0)
