"""Ranks divide the compiles of coordinate descent.

A descent compiles and measures one neighbour of its best configuration after another, and every
rank wants the same one next. A rank that would wait for it compiles the other neighbours meanwhile.
"""

import copy
import logging
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from ..._context import setting
from . import _sweep
from ._seams import contained, seams

_HEURISTICS = "torch._inductor.runtime.triton_heuristics"
_TUNER = "torch._inductor.runtime.coordinate_descent_tuner"
_INSTEAD = "ranks wait for each other's compiles in coordinate descent"

# The kernel that is being tuned, and the configurations that this process has begun or seen begun.
_descending: ContextVar[tuple[Any, set[str]] | None] = ContextVar("descending", default=None)
_is_ahead = ContextVar("compiles_ahead", default=False)


def _neighbours(tuner: Any, config: Any) -> Iterator[Any]:
    """In the order in which the descent tries them."""
    get_field, set_field = (seams.find(_TUNER, name) for name in ("get_field", "set_field"))
    for name in tuner.tunable_fields:
        value = get_field(config, name)
        for step in () if value is None else tuner.get_neighbour_values(name, value):
            neighbour = copy.deepcopy(config)
            set_field(neighbour, name, step)
            if tuner.is_valid_config(neighbour):
                yield neighbour


def _prepare(tuner: Any, kernel: Any, begun: set[str], candidate: Any, best: Any) -> Any:
    """What compiling the candidate gave, or None if there is nothing left but to wait for it."""
    begun.add(str(candidate))
    others = (each for each in _neighbours(tuner, best) if str(each) not in begun)
    while (outcome := _sweep.compile_unless_busy(kernel, candidate)) is None:
        other = next(others, None)
        if other is None:
            break
        begun.add(str(other))
        with setting(_is_ahead, True):
            _sweep.compile_unless_busy(kernel, other)
    return outcome


def _comparing(original: Any) -> Any:
    def compare_config(
        tuner: Any, func: Any, candidate_config: Any, best_config: Any, *args: Any, **kwargs: Any
    ) -> Any:
        descending = _descending.get()
        if descending is None or tuner.lookup_in_cache(candidate_config) is not None:
            return original(tuner, func, candidate_config, best_config, *args, **kwargs)
        kernel, begun = descending
        outcome = None
        with contained(_INSTEAD), kernel.lock:
            outcome = _prepare(tuner, kernel, begun, candidate_config, best_config)
        with _sweep.remembering(kernel, candidate_config, outcome):
            return original(tuner, func, candidate_config, best_config, *args, **kwargs)

    return compare_config


def _noting_the_kernel(original: Any) -> Any:
    def descend(kernel: Any, launcher: Any, /, *args: Any, **kwargs: Any) -> Any:
        with setting(_descending, (kernel, {str(launcher.config)})):
            return original(kernel, launcher, *args, **kwargs)

    return descend


def _install() -> None:
    compare, descend = "CoordescTuner.compare_config", "CachingAutotuner._coordinate_descent_tuning"
    seams.expect(_HEURISTICS, descend, "self", "launcher", "args")
    seams.expect(_HEURISTICS, "CachingAutotuner._precompile_config", "self", "cfg")
    seams.expect(_TUNER, compare, "self", "func", "candidate_config", "best_config")
    seams.expect(_TUNER, "CoordescTuner.get_neighbour_values", "self", "name", None)
    seams.expect(_TUNER, "CoordescTuner.is_valid_config", "self", "config")
    seams.expect(_TUNER, "CoordescTuner.lookup_in_cache", "self", "config")
    seams.expect(_TUNER, "get_field", "config", "name")
    seams.expect(_TUNER, "set_field", "config", "name", "value")
    seams.find(_TUNER, "CoordescTuner.tunable_fields.fget")
    # Inductor logs each failed compile. It would not have come to some of these.
    logging.getLogger(_HEURISTICS).addFilter(lambda record: not _is_ahead.get())
    seams.replace_method(_TUNER, compare, _comparing)
    seams.replace_method(_HEURISTICS, descend, _noting_the_kernel)


seams.install([(_install, _INSTEAD)])
