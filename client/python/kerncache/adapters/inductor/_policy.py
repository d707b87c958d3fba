"""When graphs are left to PyTorch alone."""

import functools
import os
import sys
from typing import Any

import torch
from torch._functorch import config as autograd_config
from torch._inductor import config
from torch._inductor.codecache import FxGraphCache

from ..._fallback import switched_on
from ._facts import is_distributed
from ._survey import Survey

# With these, a rank that compiles runs collectives, and would wait for ever for one that hit.
_COLLECTIVE_SETTINGS = {
    "torch._dynamo.config": ["enable_compiler_collectives"],
    "torch._functorch.config": ["_sync_decision_cross_ranks", "_sync_cache_decision_cross_ranks"],
    "torch._inductor.config": [
        "distributed_max_autotune_gemm",
        "aten_distributed_optimizations.enable_overlap_scheduling",
        "aten_distributed_optimizations.spmd_check",
    ],
    "torch._inductor.config_comms": [
        "runtime_estimations_align_across_all_distributed_ranks",
        "reorder_for_compute_comm_overlap_broadcast_runtime_estimations",
    ],
}
# A custom pass can call PyTorch's overlap scheduler, or run collectives of its own.
_CUSTOM_PASSES = (
    "joint_custom_pre_pass",
    "joint_custom_post_pass",
    "post_grad_custom_pre_pass",
    "post_grad_custom_post_pass",
    "_pre_fusion_custom_pass",
    "_post_fusion_custom_pass",
)
# With these, Triton is meant to compile, or compiles other code than the graph's.
_TRITON_SWITCHES = (
    "TRITON_ALWAYS_COMPILE",
    "TRITON_INTERPRET",
    "TRITON_KERNEL_DUMP",
    "TRITON_KERNEL_OVERRIDE",
    "USE_IR_LOC",
)


def _setting(module: str, name: str) -> Any:
    """None if this PyTorch does not have it."""
    step = lambda owner, part: getattr(owner, part, None)  # noqa: E731
    return functools.reduce(step, name.split("."), sys.modules.get(module))


def may_compile_with_collectives(survey: Survey) -> bool:
    if not is_distributed() or torch.distributed.get_world_size() == 1:
        return False
    for module, names in _COLLECTIVE_SETTINGS.items():
        if any(_setting(module, name) for name in names):
            return True
    has_custom_pass = any(getattr(config, name, None) for name in _CUSTOM_PASSES)
    if has_custom_pass and (survey.communicates or survey.operators):
        return True
    # The tuning of a custom operator benchmarks its collectives on all ranks at once.
    tuned = _setting("torch._inductor.lowering", "user_lowerings") or {}
    tuner = "torch._inductor.kernel.custom_op"
    modules = [getattr(lowering, "__globals__", {}).get("__name__") for lowering in tuned.values()]
    return tuner in modules and bool(survey.operators)


def is_switched_off() -> bool:
    triton = sys.modules.get("triton.knobs")
    return bool(
        switched_on("KERNCACHE_DISABLE")
        or torch.compiler.config.force_disable_caches
        or config.force_disable_caches
        or not config.fx_graph_cache
        or config.fx_graph_remote_cache
        or autograd_config.enable_remote_autograd_cache
        # vLLM's older adaptor and SGLang's drop the guards, which tell one key's graphs apart.
        or FxGraphCache._get_shape_env.__module__ != FxGraphCache.__module__
        or torch._dynamo.config.caching_precompile
        or config.unsafe_skip_cache_dynamic_shape_guards
        or config.trace.enabled
        or os.environ.get("TORCH_COMPILE_DEBUG") == "1"
        or any(map(switched_on, _TRITON_SWITCHES))
        or (triton and getattr(triton.runtime, "add_stages_inspection_hook", None))
    )
