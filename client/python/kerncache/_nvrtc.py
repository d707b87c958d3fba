"""Compiles by NVRTC, with the caller's own libnvrtc."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ._client import Request, Result, StrPath
from ._fields import Fields
from ._library import Field
from ._library import library as kerncache_library

Text = str | bytes


class NvrtcResult(NamedTuple):
    """What NVRTC gave. A format that the options did not ask for is empty."""

    ptx: bytes  # without NVRTC's final NUL
    cubin: bytes
    ltoir: bytes
    optixir: bytes
    tileir: bytes
    lowered_names: dict[Text, str]  # by name expression
    log: str
    outcome: str  # "hit", "built", "joined" or "uncached"
    reason: str  # why the result was not stored, or ""


def compile_nvrtc(
    source: Text,
    name: Text = "default_program",
    options: Iterable[Text] = (),
    *,
    headers: Mapping[Text, Text] | None = None,
    name_expressions: Iterable[Text] = (),
    library: StrPath | None = None,
    label: str | None = None,
    timeout: float | None = None,
    fields: Fields | None = None,
) -> NvrtcResult:
    """Compiles `source` once for the node, or until a header that it reads changes.

    `headers` maps the names of headers in memory to their texts. `library` is the path of a
    libnvrtc, or the name of one that is loaded; the default is the only one that is loaded.
    A CompileError has NVRTC's log as `diagnostics`, and the nvrtcResult as `exit_status`.
    `label` and `fields` are as for get_or_lease().
    """
    request = NvrtcRequest(
        source, name, options, headers or {}, name_expressions, library, label, fields
    )
    return request.compile(timeout)


def subject_of(name: Text, label: str | None) -> str:
    return f"nvrtc {label or os.path.basename(os.fsdecode(_encoded(name)))}"


class NvrtcRequest(Request):
    def __init__(
        self,
        source: Text,
        name: Text,
        options: Iterable[Text],
        headers: Mapping[Text, Text],
        name_expressions: Iterable[Text],
        library: StrPath | None,
        label: str | None,
        fields: Fields | None,
    ) -> None:
        super().__init__(kerncache_library().kc_request_nvrtc(), subject_of(name, label), fields)
        self._expressions = _listed("name_expressions", name_expressions)
        self.add_source(_encoded(name), _encoded(source))
        for header, text in headers.items():
            self.add_header(_encoded(header), _encoded(text))
        for option in _listed("options", options):
            self.add(Field.FLAG, _encoded(option))
        for expression in self._expressions:
            self.add(Field.NAME_EXPRESSION, _encoded(expression))
        if library is not None:
            self.add(Field.COMPILER, library)
        if label is not None:
            self.add(Field.LABEL, label)

    def compile(self, timeout: float | None = None) -> NvrtcResult:
        with contextlib.closing(self.get(timeout)) as result:
            files = _read_files(result)
            lowered = files["names"].decode().split("\n")[:-1]
            return NvrtcResult(
                ptx=files.get("ptx", b""),
                cubin=files.get("cubin", b""),
                ltoir=files.get("ltoir", b""),
                optixir=files.get("optixir", b""),
                tileir=files.get("tileir", b""),
                lowered_names=dict(zip(self._expressions, lowered, strict=True)),
                log=result.diagnostics,
                outcome=result.outcome,
                reason=result.reason,
            )


def _encoded(text: Text) -> bytes:
    return (
        text.encode(errors="surrogateescape")
        if isinstance(text, str)
        else memoryview(text).tobytes()
    )


def _listed(what: str, items: Iterable[Text]) -> list[Text]:
    if isinstance(items, str | bytes):
        raise TypeError(f"{what} must be a list, not the string {items!r}")
    return list(items)


def _read_files(result: Result) -> dict[str, bytes]:
    calls, files = kerncache_library(), {}
    for index in range(calls.kc_result_count(result.handle)):
        with open(calls.kc_result_path(result.handle, index), "rb") as file:
            files[os.fsdecode(calls.kc_result_name(result.handle, index))] = file.read()
    return files
