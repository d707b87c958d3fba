"""Building with profiling scopes, and reading what they recorded."""

import json
import os
import weakref
from collections.abc import Iterable
from typing import Any

from .._client import StrPath, c_string
from .._native import prefix
from ._library import InputError, check, library, text

_MACROS = {"c": "KC_PROFILE_C", "c++": "KC_PROFILE_CXX", "cuda": "KC_PROFILE_CUDA"}
_allowed = set(_MACROS)


def _known(language: str) -> str:
    if language.lower() not in _MACROS:
        raise InputError(f"profiling scopes work in c, c++ and cuda, not in {language!r}")
    return language.lower()


def enable_language(language: str) -> None:
    """Allows scopes in "c", "c++" or "cuda" with later results of profile_flags()."""
    _allowed.add(_known(language))


def disable_language(language: str) -> None:
    """Makes a scope in this language a compile error, with later results of profile_flags()."""
    _allowed.discard(_known(language))


def profile_flags(on: bool = True) -> list[str]:
    """The compiler flags that find <kerncache/scopes.h>, and with `on` make its scopes record."""
    if on and not _allowed:
        raise InputError("profiling scopes are disabled in every language: see enable_language()")
    macros = [f"-D{macro}" for language, macro in _MACROS.items() if on and language in _allowed]
    return ["-I" + os.path.join(prefix(), "include"), *macros]


class Trace:
    """The records in .kctrace files, or in folders of them. For one thread at a time."""

    def __init__(self, paths: Iterable[StrPath] | StrPath = ()) -> None:
        self._handle = library().kc_trace_new()
        weakref.finalize(self, library().kc_trace_free, self._handle)
        for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
            check(library().kc_trace_add_file(self._handle, c_string(path)))

    def add_span(
        self, source: str, scope: str, start_ns: int, duration_ns: int, detail: str | None = None
    ) -> None:
        """Adds a span that was timed with time.time_ns()."""
        if max(abs(start_ns), abs(duration_ns)) >= 2**63:
            raise InputError(f"the times of span {scope!r} do not fit in 64 bits")
        names = c_string(source), c_string(scope), c_string(detail) if detail else None
        check(library().kc_trace_add_span(self._handle, *names, start_ns, duration_ns))

    def summary(self) -> dict[str, Any]:
        """What `kerncache trace --json` prints."""
        result: dict[str, Any] = json.loads(text(library().kc_trace_json(self._handle)))
        return result

    def table(self) -> str:
        return text(library().kc_trace_table(self._handle))

    def write_chrome(self, path: StrPath) -> None:
        """Writes the timeline for Perfetto."""
        check(library().kc_trace_write_chrome(self._handle, c_string(path)))
