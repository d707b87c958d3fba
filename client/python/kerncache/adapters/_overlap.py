"""Keeps a lone process from waiting for a traced build.

Such a build needs a new process and a trace, which make a small NVRTC compile half as long again.
So where a core is idle and no other process could share the result, the framework compiles for
itself, and the build that is stored runs beside it.
"""

import atexit
import collections
import contextlib
import fcntl
import os
import struct
import threading
import time

from .._client import Job, Request

_MOST_JOBS = 4
_LONGEST_WAIT = 10.0  # seconds; the pool may be full of others' builds
_MARKED_BYTE = 0x6B63 << 32

_jobs: collections.deque[Job] = collections.deque()
_mark: int | None = None
_marking = threading.Lock()


def _lock(descriptor: int, command: int, kind: int) -> int:
    """A struct flock for this user's byte. Returns the kind that the kernel puts there."""
    asked = struct.pack("hhqqi4x", kind, os.SEEK_SET, _MARKED_BYTE + os.geteuid(), 1, 0)
    return int(struct.unpack_from("h", fcntl.fcntl(descriptor, command, asked))[0])


def announce() -> None:
    """Shows the user's other processes that this one may want the same kernels.

    The mark is a shared lock on one byte of /dev/null. It blocks no one, and ends with the process.
    """
    global _mark
    with _marking, contextlib.suppress(OSError):
        if _mark is None:
            _mark = os.open(os.devnull, os.O_RDONLY)
            _lock(_mark, fcntl.F_OFD_SETLK, fcntl.F_RDLCK)


def is_alone() -> bool:
    announce()
    if _mark is None or os.environ.get("WORLD_SIZE", "1") != "1":
        return False
    try:
        return _lock(_mark, fcntl.F_OFD_GETLK, fcntl.F_WRLCK) == fcntl.F_UNLCK
    except OSError:
        return False


def _words(*paths: str) -> list[str]:
    words = []
    for path in paths:
        with contextlib.suppress(OSError), open(path) as file:
            words += file.read().split()
    return words


def has_idle_core() -> bool:
    version_1 = "/sys/fs/cgroup/cpu/cpu.cfs_"
    limit = _words("/sys/fs/cgroup/cpu.max", f"{version_1}quota_us", f"{version_1}period_us")
    if len(limit) == 2 and limit[0].isdigit() and int(limit[0]) < 2 * int(limit[1]):
        return False
    load = _words("/proc/loadavg")
    running = int(load[3].partition("/")[0]) if len(load) > 3 else 1
    return len(os.sched_getaffinity(0)) > 1 and running <= (os.cpu_count() or 1)


def store_meanwhile(request: Request) -> None:
    _jobs.append(request.start())
    _finish(leaving=_MOST_JOBS)


@atexit.register
def _finish(leaving: int = 0) -> None:
    """A build that fails or is late is only not stored."""
    deadline = time.monotonic() + _LONGEST_WAIT
    with contextlib.suppress(IndexError):  # another thread took the last
        while len(_jobs) > leaving:
            _jobs.popleft().end_by(deadline)


def _forget_parent() -> None:
    global _mark, _marking
    _marking = threading.Lock()
    _jobs.clear()
    if _mark is not None:  # the child's copy would pass for its own lock
        with contextlib.suppress(OSError):
            os.close(_mark)
        _mark = None
        announce()


os.register_at_fork(after_in_child=_forget_parent)
