"""What an adapter did where no single request shows it, for KERNCACHE_VERBOSE and the report."""

import os

from . import _verbose
from ._client import Request, c_string
from ._library import Field, Outcome, library

_JOURNAL = "KERNCACHE_JOURNAL"  # as in proto/journal.h


def record(
    subject: str,
    outcome: Outcome,
    reason: str = "",
    *,
    key: str = "",
    seconds: float = 0.0,
    saved: float = 0.0,
) -> None:
    """Adds an event to the job's journal. `subject` is a namespace, a space and a label."""
    if not os.environ.get(_JOURNAL):
        return
    namespace, _, label = subject.partition(" ")
    exact = os.fsencode(key)
    request = Request(library().kc_request_group(c_string(namespace), exact, len(exact)))
    request.add(Field.LABEL, label or namespace)
    request.report(outcome, reason, seconds, saved)


def tell(
    subject: str,
    outcome: Outcome,
    reason: str = "",
    *,
    key: str = "",
    seconds: float = 0.0,
    saved: float = 0.0,
) -> None:
    """The work took `seconds`, until now. A hit stands for a build that took `saved` seconds."""
    _verbose.say(subject, outcome.name.lower(), reason)
    record(subject, outcome, reason, key=key, seconds=seconds, saved=saved)


def found_in_own_folder(subject: str, framework: str) -> None:
    tell(subject, Outcome.HIT, f"in {framework}'s own folder")


def bypass(subject: str, reason: str) -> None:
    """The adapter leaves this work to its framework."""
    _verbose.say(subject, "run unchanged", reason)
    record(subject, Outcome.UNCACHED, reason)
