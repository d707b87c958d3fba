"""Ranks divide the configurations of each Triton kernel that Inductor compiles.

All try them in one order, so with leases alone all would wait for one. Each now first compiles
those that no other process has begun.
"""

import contextlib
import logging
import sys
import weakref
from collections.abc import Iterator
from typing import Any

from ..._errors import BusyError
from .._lease import fail_abandoned
from ._seams import seams

_HEURISTICS = "torch._inductor.runtime.triton_heuristics"

# For each kernel, by the id of a configuration: what compiling it gave, or the exception.
_outcomes: "weakref.WeakKeyDictionary[Any, dict[int, Any]]" = weakref.WeakKeyDictionary()


def _may_defer() -> bool:
    """_deferring is loaded with async_compile, which a program may import later or never."""
    deferring = sys.modules.get(f"{__package__}._deferring")
    return bool(deferring and deferring.may_defer.get())


def compile_unless_busy(kernel: Any, config: Any) -> Any:
    """The result or the exception, or None if another process is compiling this configuration."""
    from ..triton._manager import Attempt, attempt  # a PyTorch without Triton never gets here

    token = attempt.set(Attempt())
    try:
        return kernel._precompile_config(config)
    except BusyError:
        return None
    except Exception as error:  # Inductor's own loop decides whether it is fatal
        fail_abandoned()
        return error
    finally:
        attempt.reset(token)


@contextlib.contextmanager
def remembering(kernel: Any, config: Any, outcome: Any) -> Iterator[None]:
    """Within the block, Inductor gets what compile_unless_busy() gave, and does not ask again."""
    _outcomes[kernel] = {id(config): outcome}
    try:
        yield
    finally:
        _outcomes.pop(kernel, None)


def _sweep(kernel: Any, outcomes: dict[int, Any]) -> None:
    for config in kernel.configs:
        outcome = None if id(config) in outcomes else compile_unless_busy(kernel, config)
        if outcome is not None:
            outcomes[id(config)] = outcome


def _sweeping(original: Any) -> Any:
    def precompile_worker(kernel: Any, *args: Any, **kwargs: Any) -> Any:
        configs = getattr(kernel, "configs", None)
        if not configs or getattr(kernel, "compile_results", True):
            return original(kernel, *args, **kwargs)
        outcomes = _outcomes.setdefault(kernel, {})
        if len(configs) > 1 or _may_defer():
            _sweep(kernel, outcomes)
        if _may_defer() and any(id(config) not in outcomes for config in configs):
            raise BusyError("another process is compiling this kernel", "busy")
        try:
            return original(kernel, *args, **kwargs)
        finally:
            _outcomes.pop(kernel, None)

    return precompile_worker


def _remembered(original: Any) -> Any:
    def precompile_config(kernel: Any, cfg: Any, *args: Any, **kwargs: Any) -> Any:
        outcome = None if args or kwargs else _outcomes.get(kernel, {}).pop(id(cfg), None)
        if outcome is None:
            return original(kernel, cfg, *args, **kwargs)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    return precompile_config


def _is_no_busy_error(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], BusyError))


def _install() -> None:
    seams.expect(_HEURISTICS, "CachingAutotuner._precompile_config", "self", "cfg")
    seams.expect(_HEURISTICS, "CachingAutotuner._precompile_worker", "self")
    logging.getLogger(_HEURISTICS).addFilter(_is_no_busy_error)  # it logs each failed compile
    seams.replace_method(_HEURISTICS, "CachingAutotuner._precompile_config", _remembered)
    seams.replace_method(_HEURISTICS, "CachingAutotuner._precompile_worker", _sweeping)


seams.install([(_install, "ranks wait for each other's compiles instead of dividing them")])
