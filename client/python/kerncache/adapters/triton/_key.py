"""A memo of triton_key(), which hashes hundreds of megabytes of Triton in every process."""

import contextlib
import functools
import hashlib
import os
import stat
import sys
import time
from collections.abc import Callable

import triton

from ..._errors import DeadlineError, Error
from ..._fallback import fall_back
from ..._groups import get_or_lease
from .._receipts import is_past_racy_window
from ._seams import seams

_WAIT_SECONDS = 3.0  # for another process's hashing

Stamp = tuple[str, int, int, int, int, int]  # path, device, inode, size, mtime, ctime


def _stamps(root: str) -> list[Stamp]:
    """Every file of the package: which of them Triton hashes differs between its versions."""
    stamps: list[Stamp] = []
    folders, seen = [root], set()
    while folders:
        folder = folders.pop()
        for name in sorted(os.listdir(folder)):
            path = f"{folder}/{name}"
            if name == "__pycache__":
                continue
            try:
                status = os.stat(path)
            except FileNotFoundError:  # a dangling link
                continue
            identity = (status.st_dev, status.st_ino)
            if not stat.S_ISDIR(status.st_mode):
                times = (status.st_mtime_ns, status.st_ctime_ns)
                stamps.append((path, *identity, status.st_size, *times))
            elif identity in seen:
                stamps.append((path, *identity, 0, 0, 0))
            else:
                seen.add(identity)
                folders.append(path)
    return stamps


def _past_racy_window(stamps: list[Stamp], now: int) -> bool:
    return all(is_past_racy_window(ctime, now) for *_, ctime in stamps)


def memoized(compute: Callable[[], str], root: str) -> str:
    """compute(), or what it gave when the files below `root` were last as they are now."""
    now = time.time_ns()
    try:
        stamps = _stamps(root)
    except OSError:
        return compute()
    if not _past_racy_window(stamps, now):
        return compute()
    key = hashlib.sha256(ascii((triton.__version__, sys.version, stamps)).encode()).digest()
    try:
        group = get_or_lease(
            "triton-key",
            key,
            label="triton_key",
            private=True,
            timeout=_WAIT_SECONDS,
            require_hit=False,
            probe=True,
            queue=False,
        )
    except DeadlineError:
        return compute()
    except Error as error:
        fall_back("library", error, "Triton hashes its installation")
        return compute()
    with group:
        if not group.leased:
            return group.read("key").decode()
        value = compute()
        with contextlib.suppress(Error, OSError):  # the next process tries again
            if _stamps(root) == stamps:
                group.add("key", value.encode())
                group.publish()
        return value


def _with_memo(original: Callable[[], str]) -> Callable[[], str]:
    @functools.lru_cache
    def triton_key() -> str:
        root = os.path.dirname(os.path.abspath(triton.__file__))
        # Never Triton's own cached value, which may be from before the files last changed.
        return memoized(original.__wrapped__, root)  # type: ignore[attr-defined]

    return triton_key


def install() -> None:
    seams.find("triton.runtime.cache", "triton_key.__wrapped__")
    if not seams.find("triton.runtime.cache", "triton_key.cache_info")().currsize:
        seams.replace("triton.runtime.cache", "triton_key", _with_memo)
