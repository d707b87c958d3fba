"""Inductor's tuning of a kernel at its first launch: its configurations, then coordinate descent.

Inductor's own loops still run, and choose the winner. They get their timings from here.
"""

import copy
import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import torch

from ..._context import setting
from ..._fields import Digest, Pairs
from .._described import tensor_fields
from .._seams import Seams
from . import _gpu
from ._shared import Measure, Tuning, contained, is_on, tunes_again
from ._values import describe, describe_argument

_HEURISTICS = "torch._inductor.runtime.triton_heuristics"
_DESCENT = "torch._inductor.runtime.coordinate_descent_tuner"
_CACHE = "torch._inductor.runtime.autotune_cache"

seams = Seams("PyTorch", importers=())

# Answers for CachingAutotuner.bench(). It gets a launcher, and the means to measure that.
_timer: ContextVar[Callable[[Any, Measure], Any] | None] = ContextVar("timer", default=None)
_descent: ContextVar[Tuning | None] = ContextVar("descent", default=None)


def _is_left_alone(kernel: Any) -> bool:
    meta = kernel.inductor_meta
    if meta.get("force_disable_caches") or not meta.get("autotune_local_cache", True):
        return True
    # A user's kernel may communicate, and Inductor gives it no benchmarker of its own to say so.
    distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
    return bool(kernel.device_props.type != "cuda" or (kernel.custom_kernel and distributed))


def _tuning_of(
    kind: str, kernel: Any, launchers: list[Any], args: Any, kwargs: Any
) -> Tuning | None:
    with contained():
        from ..triton._switches import shares_kernels

        if not is_on() or _is_left_alone(kernel) or not shares_kernels():
            return None
        gpu = _gpu.find(kernel.device_props.index or 0)
        # Unlike the name of the kernel's file, Triton's hash does not depend on the device's index.
        hashes = [launcher.cache_hash for launcher in launchers]
        if gpu is None or not all(hashes):
            return None
        facts = [
            [kind, str(torch.__version__), torch.version.git_version, hashes],
            describe([_fields(launcher.config) for launcher in launchers]),
            describe([kernel.inductor_meta, kernel.size_hints, kwargs]),
            [describe_argument(value) for value in args],
        ]

        def fields() -> Pairs:
            yield "search", kind
            yield from tensor_fields(args)
            yield "torch", torch.__version__
            yield "kernel or its configurations", Digest(hashes, derived=True)

        return Tuning(kernel.fn.__name__, gpu, facts, fields=fields)
    return None


def _fields(config: Any) -> dict[str, Any]:
    """What coordinate descent may change in a configuration."""
    return {name: getattr(config, name) for name in ("kwargs", "num_warps", "num_stages")}


def _answered(original: Any) -> Any:
    def bench(kernel: Any, launcher: Any, /, *args: Any, **kwargs: Any) -> Any:
        measure = functools.partial(original, kernel, launcher, *args, **kwargs)
        timer = _timer.get()
        return timer(launcher, measure) if timer else measure()

    return bench


def _sharing_timings(original: Any) -> Any:
    def benchmark_all_configs(kernel: Any, /, *args: Any, **kwargs: Any) -> Any:
        launchers = list(getattr(kernel, "launchers", ()))
        tuning = _tuning_of("configurations", kernel, launchers, args, kwargs)
        if tuning is None or not launchers:
            return original(kernel, *args, **kwargs)
        measures = [functools.partial(kernel.bench, each, *args, **kwargs) for each in launchers]
        timings = tuning.stored() or tuning.timings(measures)
        known = dict(zip(launchers, timings, strict=True))
        with setting(_timer, lambda each, measure: known[each] if each in known else measure()):
            return original(kernel, *args, **kwargs)

    return benchmark_all_configs


def _sharing_descent(original: Any) -> Any:
    def descend(kernel: Any, launcher: Any, /, *args: Any, **kwargs: Any) -> Any:
        tuning = _tuning_of("descent", kernel, [launcher], args, kwargs)
        if tuning is None:
            return original(kernel, launcher, *args, **kwargs)

        def timer(candidate: Any, measure: Measure) -> Any:
            return tuning.once(ascii(describe(_fields(candidate.config))), measure)

        with setting(_descent, tuning), setting(_timer, timer):
            winner = original(kernel, launcher, *args, **kwargs)
        # Inductor marks the copy that _agreeing() made. Without the mark here it would start over.
        winner.config.found_by_coordesc = True
        return winner

    return descend


def _agreeing(original: Any) -> Any:
    def autotune(tuner: Any, func: Any, baseline_config: Any, *args: Any, **kwargs: Any) -> Any:
        tuning = _descent.get()
        if tuning is None:
            return original(tuner, func, baseline_config, *args, **kwargs)
        fields = tuning.stored()
        if fields is None:
            fields = tuning.agree(_fields(original(tuner, func, baseline_config, *args, **kwargs)))
        winner = copy.deepcopy(baseline_config)
        vars(winner).update({name: fields[name] for name in _fields(winner)})
        return winner

    return autotune


def _unless_tuning_again(original: Any) -> Any:
    return lambda *args, **kwargs: None if tunes_again() else original(*args, **kwargs)


def _install() -> None:
    descend = "CachingAutotuner._coordinate_descent_tuning"
    seams.expect(_HEURISTICS, "CachingAutotuner.bench", "self", "launcher", "args")
    seams.expect(_HEURISTICS, "CachingAutotuner.benchmark_all_configs", "self", "args")
    seams.expect(_HEURISTICS, descend, "self", "launcher", "args")
    seams.expect(_DESCENT, "CoordescTuner.autotune", "self", "func", "baseline_config")
    seams.find(_CACHE, "AutotuneCache.read_best")
    seams.replace_method(_HEURISTICS, "CachingAutotuner.bench", _answered)
    seams.replace_method(_HEURISTICS, "CachingAutotuner.benchmark_all_configs", _sharing_timings)
    seams.replace_method(_HEURISTICS, descend, _sharing_descent)
    seams.replace_method(_DESCENT, "CoordescTuner.autotune", _agreeing)
    seams.replace_method(_CACHE, "AutotuneCache.read_best", _unless_tuning_again)


seams.install([(_install, "each process tunes Inductor's kernels for itself")])
