"""One tuning in the store: its result, and the measurements that cold ranks share on the way.

No lease spans a tuning, since that can take minutes. Each measurement is an entry of its own,
which stays on the node. Ranks on one GPU ask for them in the same order, so one measures while the
others wait, and no wait is longer than one measurement.
"""

import contextlib
import functools
import hashlib
import json
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ... import _outcomes, _verbose
from ..._errors import BusyError, DeadlineError, Error, MissError
from ..._fallback import fall_back, switched_on
from ..._fields import Digest, Pairs
from ..._groups import Group, get_or_lease
from ..._library import Outcome
from . import _gpu
from ._values import UnknownValueError

_FORMAT = 1
_FILE = "value.json"
_SECONDS = "seconds"  # that the tuning took
_PATIENCE_SECONDS = 8.0
_FINALISTS = 3
_INSTEAD = "each process tunes for itself"

# Gives a time, or a list that starts with one. It is infinite if the candidate cannot run.
Measure = Callable[[], Any]


def is_on() -> bool:
    chosen = os.environ.get("KERNCACHE_TUNING")
    return (not chosen or switched_on("KERNCACHE_TUNING")) and not switched_on("KERNCACHE_DISABLE")


def tunes_again() -> bool:
    return is_on() and switched_on("KERNCACHE_RECACHE")


@contextlib.contextmanager
def contained() -> Iterator[None]:
    """Ends the block at an exception, with one warning. No benchmark may run inside it."""
    try:
        yield
    except (UnknownValueError, DeadlineError):  # neither is a fault
        pass
    except Error as error:
        fall_back("tuning", error, _INSTEAD)
    except Exception as error:
        fall_back("tuning", f"cannot share this tuning ({error!r})", _INSTEAD)


def can_run(timing: Any) -> bool:
    while timing and isinstance(timing, list):
        timing = timing[0]
    return not isinstance(timing, float) or math.isfinite(timing)


def _plain(value: Any) -> Any:
    """The value as another process would read it from the store."""
    return json.loads(json.dumps(value, default=float))


class Tuning:
    """`facts` is all that the result depends on apart from the GPU, as describe() gives it.

    With `again`, the result replaces a stored one. fields() describes it to people.
    """

    def __init__(
        self,
        label: str,
        gpu: _gpu.Gpu,
        facts: Any,
        again: bool = False,
        fields: Callable[[], Pairs] = tuple,
    ) -> None:
        self._label, self._uuid = label, gpu.uuid
        self._model, self._own_fields = gpu.model, fields
        self._key = hashlib.sha256(ascii([_FORMAT, gpu.model, facts]).encode()).hexdigest()
        self._again = again or tunes_again()
        self._alone = self._again  # whether it does without other processes' measurements
        self.since = time.monotonic()

    def stored(self) -> Any:
        """The result, or None."""
        if self._again:
            return None
        with contained(), contextlib.suppress(MissError), self._result(require_hit=True) as group:
            if not group.leased:
                result = json.loads(group.read(_FILE))
                saved = float(group.read(_SECONDS)) if _SECONDS in group.names else 0.0
                self._tell(Outcome.HIT, saved)
                return result
        return None

    def agree(self, result: Any) -> Any:
        """Stores the result, unless another process was first. Returns the one that is stored."""
        with contained(), self._result(require_hit=False) as group:
            if not group.leased:
                self._tell(Outcome.JOINED)
                return json.loads(group.read(_FILE))
            group.add(_SECONDS, f"{time.monotonic() - self.since:.3f}".encode())
            _publish(group, result)
            self._tell(Outcome.BUILT if group.outcome == "built" else Outcome.UNCACHED)
        return result

    def once(self, name: str, measure: Measure) -> Any:
        """measure(), which one of the processes on this GPU calls for all of them."""
        if not self._alone:
            # A benchmark begins by waiting for the GPU, which may be in a collective with the
            # other ranks. They must not be waiting for this process's lease by then.
            with contained():
                _gpu.synchronize()
        return self._share(f"{name} on {self._uuid}", measure)

    def measure(self, measures: Sequence[Measure]) -> list[Any]:
        """The timing of each candidate. Processes that tune at the same time divide the work."""
        if len(measures) > 2 * _FINALISTS:
            return self._divide(measures)
        return [self.once(str(number), each) for number, each in enumerate(measures)]

    def timings(self, measures: Sequence[Measure]) -> list[Any]:
        """Measures each candidate, and returns the timings that all processes agree on."""
        timings = self.measure(measures)
        return list(self.agree(timings)) if any(map(can_run, timings)) else timings

    def _divide(self, measures: Sequence[Measure]) -> list[Any]:
        """Each GPU measures the candidates that no other has begun, and then waits for the rest."""

        def claim(number: int, wait: bool) -> Any:
            return self._share(f"claim {number}", lambda: [measures[number](), self._uuid], wait)

        found: list[Any] = [None] * len(measures)
        for turn, wait in (("first", False), ("second", True)):
            for number in range(len(measures)):
                if found[number] is None:
                    claiming = functools.partial(claim, number, wait)
                    found[number] = self.once(f"{turn} {number}", claiming)
        timings = [timing for timing, _ in found]
        if len({uuid for timing, uuid in found if can_run(timing)}) <= 1:
            return timings

        # Equal GPUs differ a little, so one of them decides the order of the best few.
        ranked = sorted(range(len(timings)), key=timings.__getitem__)
        best = [number for number in ranked[:_FINALISTS] if can_run(timings[number])]
        final = functools.partial(sorted, best, key=lambda number: measures[number]())
        order = self.once(f"final {best}", lambda: self._share(f"order {best}", final))
        for number, timing in zip(order, [timings[number] for number in best], strict=True):
            timings[number] = timing
        return timings

    def _fields(self) -> Pairs:
        yield from self._own_fields()
        yield "gpu", os.fsdecode(self._model[0])
        yield "GPU's size, clocks or driver", Digest(self._model, derived=True)

    def _tell(self, outcome: Outcome, saved: float = 0.0) -> None:
        seconds = time.monotonic() - self.since
        subject = f"tuning {self._label}"
        _outcomes.tell(subject, outcome, key=self._key, seconds=seconds, saved=saved)

    def _result(self, require_hit: bool) -> Group:
        with _verbose.muted():  # the lease is taken only when the measuring is over
            return get_or_lease(
                "tuning",
                self._key,
                label=self._label,
                timeout=_PATIENCE_SECONDS,
                require_hit=require_hit,
                recache=self._again,
                fields=None if require_hit else self._fields,
                queue=False,
            )

    def _share(self, name: str, measure: Measure, wait: bool = True) -> Any:
        """None if another process is measuring, and `wait` is false."""
        lease = None
        if not self._alone:
            with contained():
                try:
                    group = self._measurement(name, wait)
                except BusyError:
                    return None
                if not group.leased:
                    with group:
                        return json.loads(group.read(_FILE))
                lease = group
        if lease is None:
            self._alone = True  # so a holder that is stuck costs one wait, not one per candidate
            return _plain(measure())
        with lease:
            value = _plain(measure())
            if can_run(value):  # a failure may be this process's own, such as a lack of memory
                with contained():
                    _publish(lease, value)
        return value

    def _measurement(self, name: str, wait: bool) -> Group:
        return get_or_lease(
            "timing",
            f"{self._key} {name}",
            label=self._label,
            wait=wait,
            timeout=_PATIENCE_SECONDS,
            private=True,
            require_hit=False,
            probe=True,
            queue=False,
        )


def _publish(lease: Group, value: Any) -> None:
    lease.add(_FILE, json.dumps(value).encode())
    lease.publish()
