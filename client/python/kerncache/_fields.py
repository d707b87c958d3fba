"""The named fields that describe an entry to people. They are no part of its key."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping

from ._fallback import log
from ._library import Style

Pairs = Iterable[tuple[str, object]]
Fields = Mapping[str, object] | Callable[[], Mapping[str, object] | Pairs]


class Digest:
    """A field of which only a digest is kept, such as a source. `kerncache why` says that it
    changed; with `derived`, only if no other field did."""

    def __init__(self, value: object, *, derived: bool = False) -> None:
        self.text = hashlib.sha256(_encoded(value)).hexdigest()
        self.derived = derived


def _encoded(value: object) -> bytes:
    text = value.hex() if isinstance(value, bytes) else str(value)
    return text.encode(errors="backslashreplace").replace(b"\0", rb"\x00")


def collect(fields: Fields) -> dict[str, object]:
    """The fields, with their values as text. An exception only ends the list."""
    texts: dict[str, object] = {}
    try:
        given = fields() if callable(fields) else fields
        for name, value in given.items() if isinstance(given, Mapping) else given:
            texts[str(name)] = value if isinstance(value, Digest) else str(value)
    except Exception:
        log.debug("kerncache: some fields of an entry could not be computed", exc_info=True)
    return texts


def encode(fields: Fields) -> Iterator[tuple[Style, bytes, bytes]]:
    """The arguments of kc_request_describe() for each field."""
    for name, value in collect(fields).items():
        if isinstance(value, Digest):
            style = Style.DERIVED if value.derived else Style.DIGEST
            yield style, _encoded(name), value.text.encode()
        else:
            yield Style.TEXT, _encoded(name), _encoded(value)
