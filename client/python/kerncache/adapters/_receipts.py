"""Reads receipts, and compares them with the files as they are now.

The library writes a receipt to say what a result was built from. client/lib/api/receipt.h has the
format. A check needs no daemon, and reads only the files whose stamps have changed.
"""

import enum
import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterable

Row = tuple[bytes, bytes, bytes, bytes]  # kind, name, value, stamp

HEADER: Row = (b"receipt", b"1", b"", b"")

# A symbolic link to the launcher, or the program that stands for one in a wheel.
_LINK = re.compile(r"/kerncache$|/libexec/kerncache/bin/")
_SECOND = 1_000_000_000
_LARGE = 8 << 20
_OBJECT_FILE = b"\x01\x00"  # ET_REL, whose code a link copies into its output


class State(enum.Enum):
    SAME = enum.auto()
    CHANGED = enum.auto()
    UNSURE = enum.auto()  # as when an input is gone: a new build is due, but may be impossible


def read(path: str) -> list[Row]:
    """No rows if the file is missing, damaged or from a newer release."""
    try:
        with open(path, "rb") as file:
            *fields, rest = file.read().split(b"\0")
    except OSError:
        return []
    if rest or len(fields) % len(HEADER) or tuple(fields[: len(HEADER)]) != HEADER:
        return []
    return list(zip(fields[4::4], fields[5::4], fields[6::4], fields[7::4], strict=True))


def encode(rows: Iterable[Row]) -> bytes:
    return b"".join(b"%s\0%s\0%s\0%s\0" % row for row in (HEADER, *rows))


def values(rows: Iterable[Row], kind: bytes) -> dict[bytes, bytes]:
    return {row[1]: row[2] for row in rows if row[0] == kind}


def digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=32).hexdigest().encode()


def file_digest(path: str | bytes) -> bytes:
    hasher = hashlib.blake2b(digest_size=32)
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            hasher.update(block)
    return hasher.hexdigest().encode()


def stamp(status: os.stat_result) -> bytes:
    seconds = status.st_mtime_ns // _SECOND
    return b"%d %d %d %d" % (status.st_size, seconds, status.st_ctime_ns, status.st_ino)


def is_past_racy_window(ctime: int, now: int) -> bool:
    """Whether a later write would show: within one tick of the filesystem's clock it may not."""
    return now - ctime > (_SECOND // 20 if ctime % _SECOND else 2 * _SECOND)


class Checker:
    """One look at the files. Relative paths are taken from `folder`."""

    def __init__(self, folder: str) -> None:
        self._folder = os.fsencode(folder) + b"/"
        self._started = time.time_ns()
        self._digests: dict[bytes, bytes] = {}
        self.renewed: dict[Row, Row] = {}  # for each file that has only a new stamp

    def check(self, rows: Iterable[Row]) -> State:
        changed = False
        doubtful: list[tuple[Row, os.stat_result]] = []
        for row in rows:
            kind, name, value, recorded = row
            path = name if name[:1] == b"/" else self._folder + name
            try:
                if kind == b"file":
                    status = os.stat(path)
                    if stamp(status) != recorded:
                        doubtful.append((row, status))
                elif kind == b"absent":
                    changed |= os.access(path, os.F_OK)
                elif kind == b"link":
                    changed |= os.readlink(path) != value
                elif kind == b"search":
                    changed |= _finds_another(name, value)
                elif kind == b"variable":
                    changed |= os.environb.get(name, b"") != value
            except OSError:
                return State.UNSURE
        if changed or not all(self._has_same_content(*item) for item in doubtful):
            return State.CHANGED
        return State.SAME

    def _has_same_content(self, row: Row, status: os.stat_result) -> bool:
        kind, name, value, recorded = row
        path = os.path.join(self._folder, name)
        try:
            if not _is_copy_of_large_program(path, recorded, status):
                if path not in self._digests:
                    self._digests[path] = file_digest(path)
                if self._digests[path] != value:
                    return False
        except OSError:
            return False
        if is_past_racy_window(status.st_ctime_ns, self._started):
            self.renewed[row] = (kind, name, value, stamp(status))
        return True


def _is_copy_of_large_program(path: bytes, recorded: bytes, status: os.stat_result) -> bool:
    """Unpacking an image gives every file a new ctime. Compilers and PyTorch's libraries would
    then cost seconds of hashing in every container, so their size and mtime stand for them."""
    if status.st_size < _LARGE or recorded.split()[:2] != stamp(status).split()[:2]:
        return False
    with open(path, "rb") as file:
        head = file.read(18)
    return head.startswith(b"\x7fELF") and head[16:] != _OBJECT_FILE


def _finds_another(name: bytes, recorded: bytes) -> bool:
    """Whether PATH now leads to another program. kerncache's own links are passed over."""
    for folder in os.get_exec_path():
        found = shutil.which(os.path.join(folder or ".", os.fsdecode(name)))
        if found and not _LINK.search(os.path.realpath(found)):
            return bool(recorded) and not os.path.samefile(found, recorded)
    return False
