"""What the result of a round of @triton.autotune depends on."""

import functools
from typing import Any

from ... import _outcomes
from ..._fields import Digest, Pairs
from .._described import constant_fields, tensor_fields
from . import _gpu
from ._shared import Tuning, contained, is_on
from ._values import UnknownValueError, describe, describe_argument

_MOST_ARGUMENTS = 48  # which leaves room for the other fields


def compiler_facts() -> list[Any]:
    """Triton's build and its settings, for the current device."""
    from triton import knobs
    from triton._C.libtriton import get_cache_invalidating_env_vars
    from triton.compiler.compiler import make_backend
    from triton.runtime import cache, driver

    backend = make_backend(driver.active.get_current_target())
    return [
        cache.triton_key(),
        backend.hash(),
        backend.parse_options({}).hash(),
        describe(get_cache_invalidating_env_vars()),
        knobs.runtime.debug,
        knobs.language.fp32_default,
        getattr(knobs.compilation, "instrumentation_mode", None),
    ]


def _has_own_benchmarker(tuner: Any, default: Any) -> bool:
    """A kernel that communicates needs one, to be launched equally often on every rank."""
    return tuner._do_bench is not None or describe(tuner.do_bench) != describe(default)


def _settings(config: Any, heuristics: list[Any], named: dict[str, Any]) -> list[Any]:
    """What a configuration adds to the caller's arguments."""
    added = dict(config.all_kwargs())
    try:
        for layer in heuristics:
            for name, compute in layer.values.items():
                added[name] = compute({**named, **added})
    except Exception as error:  # Triton's own loop decides what that means
        raise UnknownValueError from error
    return [describe(added), describe(config.pre_hook)]


def _fields(kernel: Any, named: dict[str, Any], exact: set[str], configs: list[Any]) -> Pairs:
    import triton

    yield "source", Digest(kernel.cache_key)
    yield from tensor_fields(named.values())
    yield "triton", triton.__version__
    yield "list of configurations", Digest(list(map(str, configs)))
    plain = {name: value for name, value in named.items() if name in exact or type(value) is int}
    yield from constant_fields(dict(list(plain.items())[:_MOST_ARGUMENTS]))


def tuning_of(tuner: Any, configs: list[Any], meta: dict[str, Any]) -> Tuning | None:
    """None if this round is left to Triton. Only heuristics lie between `tuner` and its kernel."""
    with contained():
        from triton.runtime import autotuner, driver

        gpu = _gpu.find(driver.active.get_current_device()) if is_on() else None
        if gpu is None:
            return None
        if _has_own_benchmarker(tuner, driver.active.get_benchmarker()):
            _outcomes.bypass(f"tuning {tuner.base_fn.__name__}", "it has a benchmarker of its own")
            return None
        if any(getattr(config, "ir_override", None) for config in configs):
            _outcomes.bypass(f"tuning {tuner.base_fn.__name__}", "a configuration overrides its IR")
            return None
        kernel, heuristics = tuner.fn, []
        while isinstance(kernel, autotuner.Heuristics):
            heuristics.append(kernel)
            kernel = kernel.fn

        named = {**tuner.nargs, **meta}
        exact = {each.name for each in kernel.params if each.is_constexpr} | set(tuner.keys)
        arguments = {
            name: describe(value) if name in exact else describe_argument(value)
            for name, value in named.items()
        }
        facts = [
            compiler_facts(),
            [kernel.cache_key, kernel.debug, kernel.noinline],
            describe([kernel.do_not_specialize, kernel.do_not_specialize_on_alignment]),
            describe([each.default for each in kernel.params if each.has_default]),
            describe([tuner.pre_hook, tuner.post_hook, tuner.reset_to_zero, tuner.restore_value]),
            sorted(arguments.items()),
            [_settings(config, heuristics, named) for config in configs],
        ]
        fields = functools.partial(_fields, kernel, named, exact, configs)
        return Tuning(kernel.__name__, gpu, facts, fields=fields)
    return None
