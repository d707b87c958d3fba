"""What a compiled graph depends on and PyTorch's key for it leaves out."""

import functools
import hashlib
import os
import shutil
import sys
from typing import Any

import torch
from torch._inductor import config

from ..._fields import Digest, Pairs
from .._described import distinct, dtype_text
from .._host import cpu_model, distributions
from ._installed import is_released
from ._survey import Survey

# A graph's entry holds its compiled Triton kernels. Triton lists more of these itself.
_TRITON_VARIABLES = (
    "PTXAS_OPTIONS",
    "TRITON_DEBUG",
    "TRITON_DEFAULT_FP_FUSION",
    "TRITON_DISABLE_LINE_INFO",
    "TRITON_F32_DEFAULT",
    "TRITON_OVERRIDE_ARCH",
)
_ATTENTION_BACKENDS = ("flash", "mem_efficient", "math", "cudnn")


def _program(name: str | None) -> tuple[str, int] | None:
    """Tells a program from its other builds without running it."""
    path = name and shutil.which(name)
    if not path:
        return None
    return os.path.basename(os.path.realpath(path)), os.path.getsize(path)


def _modes(survey: Survey) -> list[Any]:
    kinds = sorted({"cpu", *(device.type for device in survey.accelerators)})
    comms = sys.modules.get("torch._inductor.config_comms")
    return [
        torch.get_default_dtype(),
        torch.is_inference_mode_enabled(),
        [(torch.is_autocast_enabled(kind), torch.get_autocast_dtype(kind)) for kind in kinds],
        [getattr(torch.backends.cuda, f"{name}_sdp_enabled")() for name in _ATTENTION_BACKENDS],
        torch.backends.cuda.fp16_bf16_reduction_math_sdp_allowed(),
        torch.backends.cudnn.enabled,
        torch.backends.cudnn.conv.fp32_precision,
        torch.backends.mkldnn.enabled,
        torch.backends.mkldnn.matmul.fp32_precision,
        sorted(comms.save_config_portable().items()) if comms and survey.communicates else None,
    ]


def _cpu() -> list[Any]:
    compilers = config.cpp.cxx if isinstance(config.cpp.cxx, (list, tuple)) else [config.cpp.cxx]
    return [
        cpu_model(),
        os.environ.get("ATEN_CPU_CAPABILITY"),
        torch.get_num_threads(),
        [_program(name) for name in compilers],  # which decides the usable vector instructions
    ]


@functools.cache
def _accelerator(device: Any) -> list[Any]:
    properties = torch.get_device_module(device).get_device_properties(device)
    fields = ("name", "major", "minor", "multi_processor_count", "gcnArchName")
    return [getattr(properties, field, None) for field in fields]


def _triton_settings() -> list[Any]:
    library = sys.modules.get("triton._C.libtriton")
    settings = dict(library.get_cache_invalidating_env_vars()) if library else {}
    settings |= {name: os.environ[name] for name in _TRITON_VARIABLES if name in os.environ}
    # Inductor sets this variable to PyTorch's own ptxas when it first compiles.
    ptxas = os.environ.get("TRITON_PTXAS_PATH")
    return [sorted(settings.items()), None if is_released(ptxas) else _program(ptxas)]


def _ranks() -> list[Any]:
    """Bucketing and DTensor write this process's place in its groups into the code."""
    world = torch.distributed.distributed_c10d._world
    groups = [(world.pg_names[group], list(ranks)) for group, ranks in world.pg_group_ranks.items()]
    return [torch.distributed.get_rank(), sorted(groups)]


def is_distributed() -> bool:
    return bool(torch.distributed.is_available() and torch.distributed.is_initialized())


def _depends_on_rank(survey: Survey) -> bool:
    return is_distributed() and (survey.communicates or survey.has_foreign_code)


def _gpus(survey: Survey) -> list[list[Any]]:
    return sorted(
        _accelerator(each) for each in survey.accelerators if each.type in ("cuda", "xpu")
    )


def fields(survey: Survey) -> Pairs:
    """What digest() takes, for people."""
    if _depends_on_rank(survey):
        yield "rank", torch.distributed.get_rank()
        yield "world_size", torch.distributed.get_world_size()
    for kind in sorted({"cpu", *(device.type for device in survey.accelerators)}):
        if torch.is_autocast_enabled(kind):
            yield "autocast", dtype_text(torch.get_autocast_dtype(kind))
    if survey.on_cpu:
        yield "threads", torch.get_num_threads()
        yield "processor or C++ compiler", Digest(_cpu(), derived=True)
    if survey.accelerators:
        yield "gpu", distinct(gpu[0] for gpu in _gpus(survey))
        yield "settings of Triton", Digest(_triton_settings())
    yield "default_dtype", dtype_text(torch.get_default_dtype())
    yield "inference_mode", torch.is_inference_mode_enabled()
    yield "python", "{}.{}".format(*sys.version_info)
    yield "installed packages", Digest(distributions())
    yield "settings of torch.backends", Digest(_modes(survey), derived=True)
    if survey.has_foreign_code:
        yield "source of its custom operators or kernels", Digest(survey.digest_of_code)


def digest(survey: Survey) -> str:
    """Raises UnknownCodeError if the graph's foreign code cannot be described."""
    facts: list[Any] = [sys.version_info[:2], os.uname().machine, distributions(), _modes(survey)]
    if survey.on_cpu:
        facts.append(_cpu())
    if survey.accelerators:
        facts += [_gpus(survey), _triton_settings()]
    if survey.has_foreign_code:
        facts.append(survey.digest_of_code)
    if _depends_on_rank(survey):
        facts.append(_ranks())
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
