"""Triton's settings under which a compile must really run, and its result serves no one else."""

import os

from triton import knobs

from ..._fallback import switched_on

# These print or write something during a compile, or make it read a file that its key lacks.
# Most are read by Triton's C++, and have no knob.
_VARIABLES = (
    "LLVM_ENABLE_TIMING",
    "LLVM_IR_ENABLE_DUMP",
    "MLIR_DUMP_PATH",
    "MLIR_ENABLE_DIAGNOSTICS",
    "MLIR_ENABLE_DUMP",
    "MLIR_ENABLE_TIMING",
    "TRITON_DUMP_MIR",
    "TRITON_ENABLE_LLVM_DEBUG",
    "TRITON_LLVM_DEBUG_ONLY",
    "TRITON_PARTITION_SCHEDULING_DUMP_DATA_ONLY",
    "TRITON_PARTITION_SCHEDULING_DUMP_LOOP_ONLY",
    "TRITON_PARTITION_SCHEDULING_ENABLE_DUMP_DOT",
    "TRITON_REPRODUCER_PATH",
)
_KNOBS = {
    "amd": ("dump_amdgcn", "dump_mir", "swap_mir"),
    "compilation": ("always_compile", "dump_ir", "override", "use_ir_loc"),
    "nvidia": ("dump_nvptx", "dump_ptxas_log"),
    "runtime": ("add_stages_inspection_hook",),
}


def shares_kernels() -> bool:
    """False where a compile is wanted for its side effects, or depends on more than its key."""
    if any(name in os.environ and switched_on(name) for name in (*_VARIABLES, "KERNCACHE_DISABLE")):
        return False
    return not any(
        getattr(getattr(knobs, group, None), name, None)
        for group, names in _KNOBS.items()
        for name in names
    )
