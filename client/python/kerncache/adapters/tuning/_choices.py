"""The timings by which max-autotune chooses between templates and library calls."""

import contextlib
import dataclasses
import functools
import math
import re
from contextvars import ContextVar
from typing import Any

import torch
from torch._inductor import config

from ..._context import setting
from ..._fields import Digest, Pairs
from .. import _host
from .._described import dtype_text, shape_text
from .._seams import Seams
from . import _gpu
from ._shared import Tuning, can_run, contained, is_on, tunes_again
from ._triton import compiler_facts
from ._values import describe

_CODECACHE = "torch._inductor.codecache"
_SELECT = "torch._inductor.select_algorithm"

# Other operators may benchmark collectives, or inputs that their callers make up.
_OPERATORS = ("mm", "addmm", "bmm", "baddbmm")
_MATMUL_SETTINGS = (
    "fp32_precision",
    "allow_fp16_reduced_precision_reduction",
    "allow_bf16_reduced_precision_reduction",
    "allow_fp16_accumulation",
)
# A failure of another kind, such as CUTLASS's, may spoil the GPU's context. Inductor orders those.
_MEASURED_IN_ANY_ORDER = ("TritonTemplateCaller", "ExternKernelCaller", "SubgraphChoiceCaller")
_DEVICE_INDEX = re.compile(r"(?<=DeviceProperties\(type='cuda', index=)\d+")

seams = Seams("PyTorch", importers=())


@dataclasses.dataclass
class _Round:
    """The tuning that is being benchmarked."""

    tuning: Tuning
    choices: list[Any]
    timings: list[float] | None = None


_running: ContextVar[_Round | None] = ContextVar("choices", default=None)


def _describe_choice(choice: Any) -> Any:
    if type(choice).__name__ != "TritonTemplateCaller":
        return choice.hash_key()
    with open(choice.bmreq.module_path) as file:  # its hash_key() depends on the device's index
        return [_DEVICE_INDEX.sub("", file.read()), describe(choice.bmreq.extra_args)]


def _tuning_of(choices: list[Any], op: str, inputs: str, others: Any) -> Tuning | None:
    with contained():
        if not is_on() or op not in _OPERATORS or not choices:
            return None
        layout = choices[0].layout
        if layout.device.type != "cuda" or config.force_disable_caches:
            return None
        from ..triton._switches import shares_kernels

        gpu = _gpu.find(layout.device.index or 0)
        if gpu is None or not config.autotune_local_cache or not shares_kernels():
            return None
        facts = [
            [str(torch.__version__), torch.version.git_version, compiler_facts()],
            _host.distributions("nvidia"),  # cuBLAS is one
            [getattr(torch.backends.cuda.matmul, name, None) for name in _MATMUL_SETTINGS],
            str(torch.backends.cuda.preferred_blas_library()),
            [op, inputs, str(layout.dtype), str(layout.stride), describe(others)],
            [_describe_choice(choice) for choice in choices],
        ]

        def fields() -> Pairs:
            yield "result", shape_text(layout.size)
            yield "dtype", dtype_text(layout.dtype)
            yield "choices", len(choices)
            yield "torch", torch.__version__
            yield "shape or layout of an input", Digest(inputs, derived=True)
            for name in _MATMUL_SETTINGS:
                yield name, getattr(torch.backends.cuda.matmul, name, None)

        return Tuning(op, gpu, facts, fields=fields)
    return None


def _benchmark(tuning: Tuning, benchmark: Any, choices: list[Any]) -> dict[Any, float]:
    with setting(_running, _Round(tuning, choices)):
        measured: dict[Any, float] = benchmark(choices)
    if measured.keys() != set(choices) or not any(map(can_run, measured.values())):
        return measured
    return dict(zip(choices, tuning.agree([measured[each] for each in choices]), strict=True))


def _sharing(original: Any) -> Any:
    def lookup(
        cache: Any, choices: Any, op: str, inputs: str, benchmark: Any, *args: Any, **kwargs: Any
    ) -> Any:
        """Inductor first asks with no `benchmark`, to learn whether it must compile the choices."""
        others = [value for value in (*args, *kwargs.values()) if value is not None]
        tuning = _tuning_of(choices, op, inputs, others)
        if tuning is None:
            return original(cache, choices, op, inputs, benchmark, *args, **kwargs)
        if timings := tuning.stored():
            return dict(zip(choices, timings, strict=True))
        shared = benchmark and functools.partial(_benchmark, tuning, benchmark)
        again = tunes_again()
        with config.patch(autotune_local_cache=False) if again else contextlib.nullcontext():
            return original(cache, choices, op, inputs, shared, *args, **kwargs)

    return lookup


def _dividing(original: Any) -> Any:
    def benchmark_choice(choice: Any, *args: Any, **kwargs: Any) -> Any:
        """Inductor's first call measures all choices, and its later calls get those timings."""

        def time_of(each: Any) -> Any:
            try:
                return original(each, *args, **kwargs)
            except Exception:  # Inductor's own loop meets it again, and decides what it means
                return math.inf

        measure = functools.partial(original, choice, *args, **kwargs)
        running = _running.get()
        if running is None or choice not in running.choices:
            return measure()
        number = running.choices.index(choice)
        if any(type(each).__name__ not in _MEASURED_IN_ANY_ORDER for each in running.choices):
            return running.tuning.once(str(number), measure)
        if running.timings is None:
            measures = [functools.partial(time_of, each) for each in running.choices]
            running.timings = running.tuning.measure(measures)
        return running.timings[number] if can_run(running.timings[number]) else measure()

    return benchmark_choice


def _install() -> None:
    lookup, benchmark = "PersistentCache.lookup", "AlgorithmSelectorCache.benchmark_choice"
    seams.expect(_CODECACHE, lookup, "self", "choices", "op", "inputs", "benchmark")
    seams.expect(_SELECT, benchmark, "choice")
    seams.replace_method(_CODECACHE, lookup, _sharing)
    seams.replace_method(_SELECT, benchmark, _dividing)


seams.install([(_install, "each process runs max-autotune's benchmarks for itself")])
