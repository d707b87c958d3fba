"""A program that spans several processes: either all of them load it, or all compile it.

XLA divides a compile's autotuning between the processes, so one that compiles waits for ever for
one that does not. And executables from different compiles may order their collectives differently.
So each entry names the compile that it came from, its *generation*, and the processes vote in the
key-value store of jax.distributed. The verdict is one key, which only its first writer can set.
Whoever is late or absent, no two processes therefore act on different verdicts.
"""

import collections
import contextlib
import json
import time
import uuid
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from jax._src import lib

from ... import _outcomes, _verbose
from ..._errors import DeadlineError, MissError
from ..._fallback import switched_on
from ..._groups import Group, get_or_lease
from ..._library import Outcome
from .._stored import contained, key_of
from ._program import Program

_EXECUTABLE = "compiled"
_ORIGIN = "origin.json"
_STORE_SECONDS = 10.0

# How much longer than the compile took a process waits for votes. A job in which one process runs
# without kerncache spends this only once.
_spare_seconds = 30.0
_rounds: collections.Counter[str] = collections.Counter()


class _Hit(NamedTuple):
    executable: Any
    generation: str
    seconds: float  # that the compile took


def load_or_compile_jointly(program: Program, compile: Callable[[], Any]) -> Any:
    """No lease spans the compile: its holder would wait for the processes that wait for it."""
    hit = generation = None
    subject, asked = f"jax {program.name}", time.monotonic()
    with contained("JAX"):
        hit = _look_up(program)  # it is loaded before the vote, as nothing may fail after that
    with contained("JAX"):
        generation = _agree(program, hit)
    if hit and hit.generation == generation:
        seconds = time.monotonic() - asked
        _outcomes.tell(subject, Outcome.HIT, key=program.key, seconds=seconds, saved=hit.seconds)
        return hit.executable
    del hit
    if switched_on("KERNCACHE_REQUIRE_HIT"):
        _refuse(program)
    start = time.monotonic()
    executable = compile()
    _outcomes.tell(subject, Outcome.BUILT, key=program.key, seconds=time.monotonic() - asked)
    if generation:
        with contained("JAX"), contextlib.suppress(DeadlineError):
            _store(program, executable, generation, time.monotonic() - start)
    return executable


def _ask(program: Program, **options: Any) -> Group:
    return get_or_lease("jax", program.key, label=program.name, timeout=_STORE_SECONDS, **options)


def _refuse(program: Program) -> NoReturn:
    """Raises MissError, with the daemon's cause if this node lacks the program."""
    with contained("JAX"), _verbose.muted():
        _ask(program, require_hit=True, probe=False, fields=program.fields).close()
    message = f"{program.name} is not in the cache of every process, and a hit is required"
    raise MissError(message, "miss")


def _look_up(program: Program) -> _Hit | None:
    if switched_on("KERNCACHE_RECACHE"):
        return None
    with (
        contextlib.suppress(MissError, DeadlineError),
        _ask(program, require_hit=True, probe=True) as group,
    ):
        if not group.leased:
            origin = json.loads(group.read(_ORIGIN))
            executable = program.load(group.read(_EXECUTABLE))
            return _Hit(executable, origin["generation"], origin["seconds"])
    return None


def _agree(program: Program, hit: _Hit | None) -> str:
    """The generation that every process has, or else a new one, which they are to compile."""
    coordinator = program.coordinator
    # Not the program's key, which can hold the process's index and its machine.
    subject = key_of(program.processes, program.module.operation.get_asm(large_elements_limit=0))
    _rounds[subject] += 1
    ballot = f"kerncache/jax/{subject}/{_rounds[subject]}"
    vote = hit.generation if hit else "none"
    coordinator.key_value_set(
        f"{ballot}/{program.backend.process_index()}", vote, allow_overwrite=True
    )
    proposal = vote if hit and _is_unanimous(program, ballot, hit) else uuid.uuid4().hex
    try:
        coordinator.key_value_set(f"{ballot}/verdict", proposal)
    except lib._jax.JaxRuntimeError:  # another process was first
        return str(coordinator.key_value_try_get(f"{ballot}/verdict"))
    return proposal


def _is_unanimous(program: Program, ballot: str, hit: _Hit) -> bool:
    """The first process counts the votes, and the others wait for its verdict."""
    global _spare_seconds
    deadline = time.monotonic() + hit.seconds + _spare_seconds
    counts = program.backend.process_index() == program.processes[0]
    for voter in program.processes[1:] if counts else ["verdict"]:
        milliseconds = max(1, int(1000 * (deadline - time.monotonic())))
        try:
            vote = program.coordinator.blocking_key_value_get(f"{ballot}/{voter}", milliseconds)
        except lib._jax.JaxRuntimeError:
            _spare_seconds = 0.0
            return False
        if vote != hit.generation:
            return False
    return True


def _store(program: Program, executable: Any, generation: str, seconds: float) -> None:
    """Replaces an earlier generation. One of a node's processes does that for all of them."""
    with (
        contextlib.suppress(MissError),
        _ask(program, require_hit=True, recache=False, probe=True) as group,
    ):
        if not group.leased and json.loads(group.read(_ORIGIN))["generation"] == generation:
            return
    content = program.dump(executable, seconds)
    if content is None:
        return
    with _verbose.muted(), _ask(program, recache=True, fields=program.fields, queue=False) as lease:
        if lease.leased:
            lease.add(_EXECUTABLE, content)
            lease.add(_ORIGIN, json.dumps({"generation": generation, "seconds": seconds}).encode())
            lease.publish()
