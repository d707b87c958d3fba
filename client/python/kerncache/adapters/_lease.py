"""Leases that last as long as one call of a framework's function, such as triton.compile().

A framework asks its cache for an entry and later stores one, but does not tell the cache when the
compile in between fails. So a thread watches for the compiling frame to leave its stack, and then
fails the lease, which wakes every waiter.
"""

import atexit
import os
import sys
import threading
from types import FrameType

from .._groups import Group

_WATCH_SECONDS = 0.05


class FrameLease:
    """Fails `group` if `frame` returns or raises before take() is called."""

    def __init__(self, group: Group, frame: FrameType) -> None:
        self._thread = threading.get_ident()
        self._ended = threading.Event()
        _held[self] = (group, frame)
        try:
            threading.Thread(target=self._watch, name="kerncache-lease", daemon=True).start()
        except RuntimeError:  # no thread to be had: unwatched, the lease could outlive a failure
            self.fail()

    def take(self) -> Group | None:
        """Ends the watch. Only one caller gets the lease, and must end it."""
        held = _held.pop(self, None)
        if held is None:
            return None
        self._ended.set()
        return held[0]

    def fail(self) -> None:
        if group := self.take():
            group.fail()

    def fail_if_abandoned(self) -> None:
        if held := _held.get(self):
            frame = sys._current_frames().get(self._thread)
            while frame is not None and frame is not held[1]:
                frame = frame.f_back
            if frame is None:
                self.fail()

    def _watch(self) -> None:
        while not self._ended.wait(_WATCH_SECONDS):
            self.fail_if_abandoned()


_held: dict[FrameLease, tuple[Group, FrameType]] = {}


def calling_frame(module: str, function: str) -> FrameType | None:
    """The nearest call of a module's function on this thread's stack."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_code.co_name == function and frame.f_globals.get("__name__") == module:
            break
        frame = frame.f_back
    return frame


def fail_abandoned() -> None:
    """Fails each lease whose frame has ended, without waiting for its watching thread."""
    for lease in list(_held):
        lease.fail_if_abandoned()


atexit.register(fail_abandoned)
os.register_at_fork(after_in_child=_held.clear)
