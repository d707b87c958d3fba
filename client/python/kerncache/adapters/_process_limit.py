"""Repeats a build with one job at a time, if a limit on processes made it fail.

ninja starts a job for each of the host's cores, whatever a container's limit allows.
"""

import contextlib
import errno
import glob
import os
import time
from collections.abc import Callable
from typing import Any

from .._fallback import fall_back
from ._variables import variables_set

_NO_MORE_PROCESSES = (os.strerror(errno.EAGAIN), "Cannot fork")  # the second is from dash
_LONGEST_WAIT_SECONDS = 600.0
_POLL_SECONDS = 0.1
_START_FIELD = 19  # of those in /proc/PID/stat that follow the program's name


def programs_in(folder: str, since: float = 0.0) -> list[bytes]:
    """The names of the processes that work in `folder`. `since` is a CLOCK_BOOTTIME."""
    first_tick = int(since * os.sysconf("SC_CLK_TCK"))
    names = []
    for process in glob.iglob("/proc/[0-9]*"):
        with contextlib.suppress(OSError):
            if os.path.samefile(f"{process}/cwd", folder):
                with open(f"{process}/stat", "rb") as file:
                    name, _, fields = file.read().partition(b"(")[2].rpartition(b")")
                if name and int(fields.split()[_START_FIELD]) >= first_tick:
                    names.append(name)
    return names


def within_process_limit(folder: str, ninja: Callable[[], Any]) -> Any:
    """`ninja` builds in `folder`, obeys MAX_JOBS, and raises RuntimeError with its output."""
    chosen, started = os.environ.get("MAX_JOBS"), time.clock_gettime(time.CLOCK_BOOTTIME)
    try:
        return ninja()
    except RuntimeError as error:
        if chosen == "1" or not any(words in str(error) for words in _NO_MORE_PROCESSES):
            raise
    fall_back("processes", "a build met the limit on processes", "it goes on with MAX_JOBS=1")
    # A ninja that cannot start a command exits at once, and its compilers still fill the limit.
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while programs_in(folder, started) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    with variables_set({"MAX_JOBS": "1"}):
        return ninja()
