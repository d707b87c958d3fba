"""Compiled graphs in the store.

One key of PyTorch's has several variants, which differ in their guards. Each is a group of its own,
numbered from 0. No lease is held while a graph compiles: its holder may need a collective with the
ranks that would wait for it.
"""

import dataclasses
import json
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from typing import NoReturn

from ... import _verbose
from ..._errors import MissError
from ..._fallback import switched_on
from ..._fields import Digest, Fields
from ..._groups import Group, get_or_lease
from ._seams import contained

NAMESPACE = "torch-graph"
_MOST_VARIANTS = 32
_STORING_SECONDS = 10.0  # another holder can hold a lease up, and so the exit of the process
_PATIENCE_SECONDS = 1.0  # after which the job goes on while a graph is stored

Guards = str | None


@dataclasses.dataclass(frozen=True)
class Address:
    key: str  # PyTorch's
    facts: str
    label: str = dataclasses.field(default="graph", compare=False)

    def request(
        self,
        number: int,
        replace: bool = False,
        timeout: float | None = None,
        fields: Fields | None = None,
    ) -> Group:
        """A lease is only to be had with a timeout. Without that or fields, it is a probe."""
        with _verbose.muted():  # a variant that is found need not fit
            return get_or_lease(
                NAMESPACE,
                f"{self.key} {self.facts} {number}",
                label=self.label,
                timeout=timeout,
                require_hit=timeout is None,
                recache=replace,
                fields=fields,
                probe=timeout is None and fields is None,
                queue=False,
            )


@dataclasses.dataclass(frozen=True)
class Variant:
    content: bytes  # PyTorch's pickle
    guards: Guards
    folder: str  # Inductor's, where it was compiled
    parts: list[tuple[Address, Guards]]  # the FX graphs that an AOTAutograd entry refers to
    fields: dict[str, object] = dataclasses.field(default_factory=dict)  # of one to be stored


def _stored(address: Address) -> Iterator[tuple[Group, Guards]]:
    for number in range(_MOST_VARIANTS):
        try:
            group = address.request(number)
        except MissError:
            return
        with group:
            yield group, json.loads(group.read("about.json"))["guards"]


def _read(group: Group) -> Variant:
    about = json.loads(group.read("about.json"))
    parts = [(Address(*address), guards) for address, guards in about["parts"]]
    return Variant(group.read("graph.pickle"), about["guards"], about["folder"], parts)


def fetch(address: Address, fits: Callable[[str], bool]) -> Variant | None:
    stored = _stored(address)
    return next((_read(group) for group, guards in stored if not guards or fits(guards)), None)


def fetch_exactly(address: Address, guards: Guards) -> Variant | None:
    return next((_read(group) for group, stored in _stored(address) if stored == guards), None)


def refuse(address: Address, fields: Fields) -> NoReturn:
    """Raises the MissError for a graph that must not compile."""
    address.request(0, fields=fields).close()  # without any variant, the daemon gives the cause
    cause = "no stored variant of it fits these shapes, or could be loaded"
    raise MissError(f"{address.label} is not in the cache, and a hit is required: {cause}", "miss")


def has(address: Address, guards: Guards) -> bool:
    return any(stored == guards for _, stored in _stored(address))


def _publish(lease: Group, variant: Variant) -> None:
    parts = [((address.key, address.facts), guards) for address, guards in variant.parts]
    about = {"guards": variant.guards, "folder": variant.folder, "parts": parts}
    lease.add("graph.pickle", variant.content)
    lease.add("about.json", json.dumps(about).encode())
    lease.publish()


def put(address: Address, variant: Variant, replace: bool, deadline: float) -> None:
    """Takes the first free number. A variant with equal guards stays, unless `replace` is set."""
    fields = dict(variant.fields)
    if fields and variant.guards:
        fields["guards on its shapes"] = Digest(variant.guards, derived=True)

    def request(number: int, replace: bool) -> Group:
        return address.request(number, replace, max(deadline - time.monotonic(), 0.001), fields)

    if not all(has(*part) for part in variant.parts):
        return
    for number in range(_MOST_VARIANTS):
        with request(number, replace=False) as group:
            if group.leased:
                _publish(group, variant)
                return
            if json.loads(group.read("about.json"))["guards"] != variant.guards:
                continue
        if not replace:
            return
        break
    else:
        number = zlib.crc32(str(variant.guards).encode()) % _MOST_VARIANTS
    with request(number, replace=True) as group:
        _publish(group, variant)


_last_thread: threading.Thread | None = None


def in_background(work: Callable[[float], None], patient: bool) -> None:
    """Calls work(deadline) after all earlier work. If `patient`, it gives that a moment to end."""
    global _last_thread
    earlier, deadline = _last_thread, time.monotonic() + _STORING_SECONDS
    if switched_on("KERNCACHE_STRICT"):  # an error must reach the job
        work(deadline)
        return

    def run() -> None:
        if earlier:
            earlier.join()
        with contained("a graph is not stored"):
            work(deadline)

    held_up = earlier is not None and earlier.is_alive()
    thread = threading.Thread(target=run, name="kerncache-graph", daemon=False)
    thread.start()
    _last_thread = thread
    if patient and not held_up:
        thread.join(_PATIENCE_SECONDS)
