"""The lines of KERNCACHE_VERBOSE, in the launcher's form: `kerncache: SUBJECT: OUTCOME`."""

import contextlib
import os
import sys
from contextvars import ContextVar

from ._context import setting
from ._fallback import switched_on

_JOB_STDERR = "KERNCACHE_STDERR"  # as in client/launcher/messages.c

_muted = ContextVar("kerncache_muted", default=False)


def is_muted() -> bool:
    return _muted.get()


def is_on() -> bool:
    return switched_on("KERNCACHE_VERBOSE") and not is_muted()


def muted() -> contextlib.AbstractContextManager[None]:
    """For requests whose outcomes are not what the job gets."""
    return setting(_muted, True)


def _stderr_number() -> str:
    status = os.fstat(2)
    return f"{status.st_dev}:{status.st_ino}"


def note_job_stderr() -> None:
    """Keeps the lines out of what this process captures from its children."""
    with contextlib.suppress(OSError):
        os.environ.setdefault(_JOB_STDERR, _stderr_number())


def _reaches_a_person() -> bool:
    if sys.__stderr__ is None:  # descriptor 2 was closed, and may be any file by now
        return False
    return os.isatty(2) or os.environ.get(_JOB_STDERR) in (None, _stderr_number())


def say(subject: str, outcome: str, detail: str = "") -> None:
    """One write, so that ranks' lines do not mix. Not to sys.stderr, which frameworks replace."""
    if not is_on():
        return
    text = ": ".join(filter(None, ("kerncache", subject, outcome, detail)))
    line = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    with contextlib.suppress(OSError):
        if _reaches_a_person():
            os.write(2, f"{line}\n".encode())
