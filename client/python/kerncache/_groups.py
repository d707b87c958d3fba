"""Get or produce: groups of files that the caller's own code makes, once for the node."""

import os
from collections.abc import Callable, Mapping
from types import TracebackType

from ._client import Request, Result, StrPath, c_string
from ._fields import Fields
from ._library import Field, Option, library


class Group:
    """The files stored under a key, or while `leased` is true, the right to produce them.

    Use it in a `with` block. An exception that leaves the block fails the lease, so that every
    waiter tries for itself. Leaving without publish() in any other way hands it to one waiter.
    """

    def __init__(self, result: Result) -> None:
        self._result = result

    def __enter__(self) -> "Group":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if isinstance(error, Exception):
            self.fail()
        self.close()

    @property
    def outcome(self) -> str:
        """One of "hit", "joined" and "leased"; after publish(), "built" or "uncached"."""
        return self._result.outcome

    @property
    def reason(self) -> str:
        """Why the files were not stored, or ""."""
        return self._result.reason

    @property
    def leased(self) -> bool:
        return self.outcome == "leased"

    @property
    def names(self) -> list[str]:
        """The files, in the order in which they were added."""
        handle = self._result.handle
        count = library().kc_result_count(handle)
        return [os.fsdecode(library().kc_result_name(handle, index)) for index in range(count)]

    def read(self, name: str) -> bytes:
        with open(library().kc_result_path(self._result.handle, self._index(name)), "rb") as file:
            return file.read()

    def path(self, name: str) -> str:
        """A read-only file, which stays until the group is closed and for a grace period after."""
        return self._result.shared_path(self._index(name))

    def save(self, name: str, path: StrPath) -> None:
        """Copies a file to `path`, which appears whole or not at all."""
        handle = self._result.handle
        self._result.check(library().kc_result_save(handle, self._index(name), c_string(path)))

    def add(self, name: str, data: bytes) -> None:
        """Adds a file to a lease. `name` is a plain file name."""
        content = data if isinstance(data, bytes) else memoryview(data).tobytes()
        self._result.check(
            library().kc_lease_add(self._lease(), c_string(name), content, len(content))
        )

    def add_file(self, name: str, path: StrPath) -> None:
        self._result.check(
            library().kc_lease_add_file(self._lease(), c_string(name), c_string(path))
        )

    def publish(self) -> None:
        """Stores the added files as one entry, and wakes the waiters."""
        self._result.check(library().kc_lease_publish(self._lease()))
        self._result.announce()

    def fail(self) -> None:
        """Ends a lease whose work failed, and closes the group."""
        if not self._result.closed:
            if self.leased:
                self._result.announce("not stored")
            library().kc_lease_fail(self._result.handle)
            self.close()

    def close(self) -> None:
        self._result.close()

    def _lease(self) -> int | None:
        if not self.leased:
            raise ValueError(f"the group is not leased: its outcome is {self.outcome!r}")
        return self._result.handle

    def _index(self, name: str) -> int:
        try:
            return self.names.index(name)
        except ValueError:
            raise KeyError(name) from None


def get_or_lease(
    namespace: str,
    key: str | bytes,
    *,
    label: str | None = None,
    wait: bool = True,
    timeout: float | None = None,
    private: bool = False,
    require_hit: bool | None = None,
    recache: bool | None = None,
    fields: Fields | None = None,
    probe: bool | None = None,
    queue: bool = True,
) -> Group:
    """Returns the group stored under `key`, or a lease to produce it.

    The entry is as fresh as `key`: put in it everything that the files depend on. While another
    process holds the lease this waits, for `timeout` seconds at most, or with `wait=False` raises
    BusyError. `label` names the entry in listings. A `private` entry is never shared with another
    user or node. `require_hit` raises MissError instead of taking a lease. `recache` takes a
    lease whatever is stored, and replaces that. Both default to their KERNCACHE_ variables.
    A lease waits for its turn among the node's builds, unless `queue` is false: that is for a
    holder that compiles nothing.

    `fields` describes the entry for `kerncache ls`, `show` and `why`: a mapping of names to values,
    or a function that gives one and is called only on a miss. `why` leaves out the miss of a
    `probe`, and by default that of a call with `require_hit=True`.
    """
    exact = key.encode() if isinstance(key, str) else memoryview(key).tobytes()
    handle = library().kc_request_group(c_string(namespace), exact, len(exact))
    subject = f"{namespace} {label}" if label else namespace
    request = Request(handle, None if probe else subject, fields)
    if require_hit if probe is None else probe:
        request.set(Option.PROBE)
    if label is not None:
        request.add(Field.LABEL, label)
    request.set(Option.BLOCKING)
    request.set(Option.NO_WAIT, not wait)
    request.set(Option.NO_QUEUE, not queue)
    request.set(Option.PRIVATE, private)
    if require_hit is not None:
        request.set(Option.REQUIRE_HIT, require_hit)
    if recache is not None:
        request.set(Option.RECACHE, recache)
    return Group(request.get(timeout))


def get_or_produce(
    namespace: str,
    key: str | bytes,
    produce: Callable[[], Mapping[str, bytes]],
    *,
    label: str | None = None,
    wait: bool = True,
    timeout: float | None = None,
    private: bool = False,
    fields: Fields | None = None,
) -> dict[str, bytes]:
    """Returns the files stored under `key`. One process on the node calls `produce` for them."""
    with get_or_lease(
        namespace, key, label=label, wait=wait, timeout=timeout, private=private, fields=fields
    ) as group:
        if group.leased:
            for name, data in produce().items():
                group.add(name, data)
            group.publish()
        return {name: group.read(name) for name in group.names}
