"""Cooperative autotuning: before it benchmarks, each rank compiles what no other rank has begun.

Ranks try the same configurations in the same order, so with leases alone all would wait for one.
Triton has no hook for this. prune_configs() is wrapped to learn a round's list, and the private
_bench() to sweep that list on its first call. Tuning answered from a cache never gets there.
"""

import functools
import inspect
from typing import Any

from triton import knobs
from triton.runtime import autotuner
from triton.runtime.cache import FileCacheManager

from ..._errors import BusyError
from .._lease import fail_abandoned
from ._manager import Attempt, CacheManager, attempt
from ._seams import seams
from ._switches import shares_kernels

# Kept on each autotuner.
_UNSWEPT = "_kerncache_unswept"
_FAILED = "_kerncache_failed"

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


def _sweep(tuner: Any, configs: list[Any], args: Any, meta: Any) -> dict[int, Attempt]:
    """Returns the tries that failed, by the id of their configuration."""
    named = {**tuner.nargs, **meta}
    # Hooks set the block shapes of tensor descriptors, which are part of a kernel's signature.
    hooks_matter = any(hasattr(value, "block_shape") for value in named.values())
    failed: dict[int, Attempt] = {}
    if hooks_matter and getattr(tuner, "user_defined_pre_hook", False):
        return failed
    for config in configs:
        trying = Attempt()
        token = attempt.set(trying)
        try:
            if hooks_matter and config.pre_hook:
                config.pre_hook({**named, **config.all_kwargs()})
            tuner.fn.run(*args, **{**meta, **config.all_kwargs(), "warmup": True})
        except BusyError:
            pass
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


def install() -> None:
    prune = seams.find(autotuner.__name__, "Autotuner.prune_configs")
    bench = seams.find(autotuner.__name__, "Autotuner._bench")
    for name in ("Config.all_kwargs", "Heuristics", "JITFunction"):
        seams.find(autotuner.__name__, name)
    if "config" not in inspect.signature(bench).parameters:
        raise seams.other_arguments("Autotuner._bench")

    @functools.wraps(prune)
    def prune_configs(self: Any, *args: Any, **kwargs: Any) -> Any:
        configs = vars(self)[_UNSWEPT] = list(prune(self, *args, **kwargs))
        return configs

    @functools.wraps(bench)
    def _bench(self: Any, /, *args: Any, config: Any, **meta: Any) -> Any:
        state = vars(self)
        # A subclass that prunes for itself tunes a list that is not known here.
        if type(self).prune_configs is prune_configs and getattr(self, "nargs", None) is not None:
            if _UNSWEPT not in state:  # installed in the middle of this round
                self.prune_configs(meta)
            configs, state[_UNSWEPT] = state[_UNSWEPT], None
            if configs and _can_sweep(self):
                state[_FAILED] = _sweep(self, configs, args, meta)
        token = attempt.set(state.get(_FAILED, {}).pop(id(config), None))
        try:
            return bench(self, *args, config=config, **meta)
        except BaseException:
            state.pop(_FAILED, None)  # their tracebacks hold the caller's tensors
            raise
        finally:
            attempt.reset(token)

    autotuner.Autotuner.prune_configs = prune_configs
    autotuner.Autotuner._bench = _bench
