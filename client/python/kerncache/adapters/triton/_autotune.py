"""Cooperative autotuning: before it benchmarks, each rank compiles what no other rank has begun.

Ranks try the same configurations in the same order, so with leases alone all would wait for one.
Triton has no hook for this. prune_configs() is wrapped to learn a round's list, and the private
_bench() to sweep that list on its first call. Where the round is shared, that call also gets the
timings of the whole list. Tuning answered from Triton's own cache never gets there.
"""

import functools
import inspect
from typing import Any

from triton import knobs
from triton.runtime import autotuner
from triton.runtime.cache import FileCacheManager

from ..._errors import BusyError
from .._lease import fail_abandoned
from ..tuning._shared import tunes_again
from ..tuning._triton import tuning_of
from ._manager import Attempt, CacheManager, attempt
from ._seams import seams
from ._switches import shares_kernels

# Kept on each autotuner.
_UNSWEPT = "_kerncache_unswept"
_FAILED = "_kerncache_failed"
_TIMINGS = "_kerncache_timings"

# The errors after which Triton goes on to the next configuration.
_TOLERATED = ("OutOfResources", "CompileTimeAssertionFailure", "PTXASError")


def _can_sweep(tuner: Any) -> bool:
    kernel = tuner.fn
    while type(kernel) is autotuner.Heuristics:
        kernel = kernel.fn
    manager = knobs.cache.manager_class or FileCacheManager
    return (
        isinstance(kernel, autotuner.JITFunction)  # another wrapper may not pass `warmup` on
        and (manager is FileCacheManager or issubclass(manager, CacheManager))
        and shares_kernels()
    )


def _sweep(tuner: Any, configs: list[Any], args: Any, meta: Any, wait: bool) -> dict[int, Attempt]:
    """Returns the tries that failed, by the id of their configuration.

    With `wait`, it ends by waiting for the configurations that other processes are compiling.
    """
    named = {**tuner.nargs, **meta}
    # Hooks set the block shapes of tensor descriptors, which are part of a kernel's signature.
    hooks_matter = any(hasattr(value, "block_shape") for value in named.values())
    failed: dict[int, Attempt] = {}
    if hooks_matter and getattr(tuner, "user_defined_pre_hook", False):
        return failed
    queue = list(configs)
    for position, config in enumerate(queue):
        trying = Attempt()
        trying.sweeping = position < len(configs)
        token = attempt.set(trying)
        try:
            if hooks_matter and config.pre_hook:
                config.pre_hook({**named, **config.all_kwargs()})
            tuner.fn.run(*args, **{**meta, **config.all_kwargs(), "warmup": True})
        except BusyError:
            if wait and trying.sweeping:
                queue.append(config)
        except Exception as error:
            # Triton's own loop meets this error again, and need not compile again to see it.
            fail_abandoned()
            trying.sweeping, trying.error = False, error
            failed[id(config)] = trying
            if type(error).__name__ not in _TOLERATED:
                break
        finally:
            attempt.reset(token)
    return failed


class _Forgetful:
    """The cache manager of Triton's own results. It finds none, so that each is written again."""

    def __init__(self, manager: Any) -> None:
        self.put = manager.put

    def get_file(self, filename: str) -> None:
        return None


def _forgetting(original: Any) -> Any:
    def get_cache_manager(key: str) -> Any:
        return _Forgetful(original(key)) if tunes_again() else original(key)

    return get_cache_manager


def install() -> None:
    results_manager = seams.find(autotuner.__name__, "get_cache_manager")
    prune = seams.find(autotuner.__name__, "Autotuner.prune_configs")
    bench = seams.find(autotuner.__name__, "Autotuner._bench")
    for name in ("Config.all_kwargs", "Heuristics", "JITFunction"):
        seams.find(autotuner.__name__, name)
    if "config" not in inspect.signature(bench).parameters:
        raise seams.other_arguments("Autotuner._bench")

    @functools.wraps(prune)
    def prune_configs(self: Any, *args: Any, **kwargs: Any) -> Any:
        configs = vars(self)[_UNSWEPT] = list(prune(self, *args, **kwargs))
        vars(self).pop(_TIMINGS, None)
        return configs

    def measure(self: Any, config: Any, args: Any, meta: Any) -> Any:
        state = vars(self)
        token = attempt.set(state.get(_FAILED, {}).pop(id(config), None))
        try:
            return bench(self, *args, config=config, **meta)
        except BaseException:
            state.pop(_FAILED, None)  # their tracebacks hold the caller's tensors
            raise
        finally:
            attempt.reset(token)

    def begin_round(self: Any, configs: list[Any], args: Any, meta: Any) -> None:
        state = vars(self)
        # A subclass with a _bench() of its own may pass other arguments for each configuration.
        tuning = tuning_of(self, configs, meta) if type(self)._bench is _bench else None
        if tuning is None:
            state[_FAILED] = _sweep(self, configs, args, meta, wait=False)
            return
        timings = tuning.stored()
        if timings is None:
            # Other ranks wait only seconds for a measurement, so none may include a compile.
            state[_FAILED] = _sweep(self, configs, args, meta, wait=True)
            measures = [functools.partial(measure, self, each, args, meta) for each in configs]
            try:
                timings = tuning.timings(measures)
            finally:
                state.pop(_FAILED, None)
        state[_TIMINGS] = dict(zip(map(id, configs), timings, strict=True))

    @functools.wraps(bench)
    def _bench(self: Any, /, *args: Any, config: Any, **meta: Any) -> Any:
        state = vars(self)
        # A subclass that prunes for itself tunes a list that is not known here.
        if type(self).prune_configs is prune_configs and getattr(self, "nargs", None) is not None:
            if _UNSWEPT not in state:  # installed in the middle of this round
                self.prune_configs(meta)
            configs, state[_UNSWEPT] = state[_UNSWEPT], None
            if configs and _can_sweep(self):
                begin_round(self, configs, args, meta)
        timing = state.get(_TIMINGS, {}).pop(id(config), None)
        return measure(self, config, args, meta) if timing is None else timing

    autotuner.get_cache_manager = _forgetting(results_manager)
    autotuner.Autotuner.prune_configs = prune_configs
    autotuner.Autotuner._bench = _bench
