"""Requests and results: the library's handles, with Python's lifetimes and exceptions."""

import ctypes
import functools
import math
import os
import time
from collections.abc import Callable

from . import _verbose
from ._errors import BY_STATUS, CompileError, DaemonError, Error
from ._fallback import fall_back
from ._fields import Fields, encode
from ._library import DEFAULT_TIMEOUT, JOB_PAUSED, Field, Option, Outcome, library

StrPath = str | os.PathLike[str]

_SIGNAL_CHECK_MS = 50  # Python runs a signal's handler only between calls
_CLOCK_SLACK = 0.01  # the library counts whole milliseconds
_LONGEST_PAUSE = 120.0
_daemon_failed = False
_daemon_paused_until = 0.0


def c_string(text: StrPath | bytes) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"embedded null byte in {text!r}")
    return encoded


@functools.cache
def _client(socket: str | None) -> int | None:
    handle: int | None = library().kc_client_new(c_string(socket) if socket else None)
    return handle


class Result:
    """A kc_result, freed by close() or with the object."""

    def __init__(self, handle: int | None, subject: str | None = None) -> None:
        self._library = library()
        self._handle = handle
        self._subject = subject
        self.closed = False

    def close(self) -> None:
        handle, self._handle, self.closed = self._handle, None, True
        self._library.kc_result_free(handle)

    __del__ = close

    @property
    def handle(self) -> int | None:
        if self.closed:
            raise ValueError("the result is closed")
        return self._handle

    @property
    def outcome(self) -> str:
        outcome = self._library.kc_result_outcome(self.handle)
        return os.fsdecode(self._library.kc_outcome_name(outcome))

    @property
    def reason(self) -> str:
        return os.fsdecode(self._library.kc_result_reason(self.handle))

    @property
    def diagnostics(self) -> str:
        size = ctypes.c_size_t()
        text = self._library.kc_result_diagnostics(self.handle, size)
        return ctypes.string_at(text, size.value).decode(errors="replace")

    def announce(self, outcome: str | None = None) -> None:
        """The line of KERNCACHE_VERBOSE."""
        if self._subject is not None:
            _verbose.say(self._subject, outcome or self.outcome, self.reason)

    def shared_path(self, index: int) -> str:
        path = self._library.kc_result_shared_path(self.handle, index)
        if path is None:
            self.check()
        return os.fsdecode(path)

    def check(self, status: int | None = None) -> None:
        """Raises the result's error, if any. `status` is what a call on the result returned."""
        if status is None:
            # The cause makes a stopped daemon a DaemonError, so that get() does without it.
            status = self._library.kc_result_cause(self.handle)
        if not status:
            return
        name = self._library.kc_status_name(status).decode()
        message = self._library.kc_result_error(self.handle).decode(errors="replace") or name
        if name == "compile":
            error = CompileError(message, self.diagnostics)
            error.exit_status = self._library.kc_result_exit_status(self.handle)
            raise error
        raise BY_STATUS.get(name, Error)(message, name)


class Job:
    """A kc_job whose result nobody needs."""

    def __init__(self, handle: int | None) -> None:
        self._handle = handle

    def end_by(self, deadline: float) -> None:
        """Waits until the job is done or time.monotonic() is `deadline`, and frees the job."""
        try:
            while not library().kc_job_wait(self._handle, _SIGNAL_CHECK_MS):
                if time.monotonic() >= deadline:
                    break
        finally:
            library().kc_job_free(self._handle)


class Request:
    """A kc_request. It remembers a call that failed, and get() raises that error.

    `subject` names it in the lines of KERNCACHE_VERBOSE. Without one, or while those are muted, it
    gets no line and stays out of the job's report.
    """

    def __init__(
        self, handle: int | None, subject: str | None = None, fields: Fields | None = None
    ) -> None:
        self._library = library()
        self._handle = handle
        self._fields = fields  # until a miss calls for them
        if subject is None or _verbose.is_muted():
            self.set(Option.UNREPORTED)
        self.subject = subject if _verbose.is_on() else None
        self.lacks_daemon = False  # get() has had to do without one
        self.meanwhile: Callable[[], object] | None = None  # get() calls it once if it has to wait

    def __del__(self) -> None:
        self._library.kc_request_free(self._handle)

    def add(self, field: Field, value: StrPath | bytes) -> None:
        self._library.kc_request_add(self._handle, field, c_string(value))

    def add_source(self, name: str | bytes, text: bytes) -> None:
        self._library.kc_request_add_source(self._handle, c_string(name), text, len(text))

    def add_header(self, name: str | bytes, text: bytes) -> None:
        self._library.kc_request_add_header(self._handle, c_string(name), text, len(text))

    def set(self, option: Option, on: bool = True) -> None:
        self._library.kc_request_set(self._handle, option, on)

    def report(self, outcome: Outcome, reason: str, seconds: float, saved: float) -> None:
        text = reason.encode(errors="replace")
        self._library.kc_report(self._handle, outcome, text, seconds, saved)

    def get(self, timeout: float | None = None) -> Result:
        """Asks the daemon. Without one, the work is done in this process and not stored."""
        global _daemon_paused_until, _daemon_failed
        started = time.monotonic()
        if started >= _daemon_paused_until:
            try:
                result = self._wait(timeout)
                _daemon_failed = False
                return result
            except DaemonError as error:
                fall_back("daemon", error, "compiling without the cache")
                # A daemon that is slow to fail must not cost that time for every kernel. The
                # library waits for a silent daemon only once, unless `timeout` cut that wait short.
                now = time.monotonic()
                timed_out = timeout is not None and now - started >= timeout - _CLOCK_SLACK
                if _daemon_failed or timed_out:
                    _daemon_paused_until = now + min(20 * (now - started), _LONGEST_PAUSE)
                _daemon_failed = True
        self.lacks_daemon = True
        self.set(Option.DISABLE)
        return self._wait(timeout)

    def start(self) -> Job:
        self._describe()
        return Job(self._start(DEFAULT_TIMEOUT))

    def _describe(self) -> None:
        fields, self._fields = self._fields, None
        self.set(Option.PAUSE_AT_MISS, False)
        for style, name, value in encode(fields or {}):
            self._library.kc_request_describe(self._handle, style, name, value)

    def _announce_wait(self, job: int | None) -> bool:
        if self.subject is None:
            return False
        progress = os.fsdecode(self._library.kc_job_progress(job))
        if not progress.startswith("waiting"):
            return False
        _verbose.say(self.subject, progress)
        return True

    def _await(self, job: int | None) -> None:
        announced = False
        while (state := self._library.kc_job_wait(job, _SIGNAL_CHECK_MS)) != 1:
            if state == JOB_PAUSED:
                self._describe()
                self._library.kc_job_resume(job, self._handle)
            elif self.meanwhile is not None:
                work, self.meanwhile = self.meanwhile, None
                work()
            elif not announced:
                announced = self._announce_wait(job)

    def _start(self, limit: int) -> int | None:
        client = _client(os.environ.get("KERNCACHE_SOCKET"))
        job: int | None = self._library.kc_start(client, self._handle, limit)
        return job

    def _wait(self, timeout: float | None) -> Result:
        if timeout is not None and not timeout >= 0:
            raise ValueError(f"timeout must be 0 or more seconds, not {timeout}")
        limit = DEFAULT_TIMEOUT if timeout is None else math.ceil(min(timeout * 1000, 2**31 - 1))
        if self._fields is not None:
            self.set(Option.PAUSE_AT_MISS)
        job = self._start(limit)
        try:
            self._await(job)
        except BaseException:
            self._library.kc_job_free(job)
            raise
        result = Result(self._library.kc_job_finish(job), self.subject)
        try:
            result.check()
        except Error as error:
            if isinstance(error, CompileError):
                result.announce()
            result.close()  # the traceback would keep the result and its hold alive
            raise
        if self.subject is not None and result.outcome != "leased":
            result.announce()
        return result
