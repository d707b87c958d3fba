/* NVIDIA's assembler for PTX, which reads its options as nvcc does. */
#include "toolchain/family.h"

static const struct program_signature signatures[] = {
    SIGNATURE("ptxas", "Ptx optimizing assembler", "Cuda compilation tools", .role = ROLE_TOOL),
    {0},
};

const struct compiler_family family_ptxas = {
    .name = "ptxas",
    .signatures = signatures,
    .no_joined_output = true,
    .reports_repeat = true, /* -v prints the registers that each kernel uses */
    .words_pass_a_shell = true,
    .lists[LIST_PROGRAMS] = WORDS("ptxas"),
    .lists[LIST_RESPONSE_FILE_OPTIONS] = WORDS("--options-file", "-optf"),
    .lists[LIST_RUN_OPTIONS] = WORDS("-run", "--run"),
    .lists[LIST_SOURCE_EXTENSIONS] = WORDS(".ptx"),
    .lists[LIST_KEYED_VARIABLES] =
        WORDS("PTXAS_OPTIONS=*", "PTXAS_FLAGS=*", "CAN_FINALIZE_DEBUG=*", "DUMP_KNOBS_TO_FILE=*"),
    .lists[LIST_VALUE_OPTIONS] = WORDS("--gpu-name"),
    .lists[LIST_MOVABLE_OPTIONS] = WORDS("-v", "--verbose", "--gpu-name*", "--opt-level*",
                                         "--regAllocOptLevel*", "-suppress-debug-info"),
    .lists[LIST_MOVABLE_STEP_OPTIONS] =
        WORDS("-v", "--verbose", "-O*", "-w", "--opt-level*", "--warn-*", "-warn-*", "-Werror",
              "--warning-as-error", "--disable-warnings", "--register-usage-level*",
              "--maxrregcount*", "-dlcm*", "-dscm*", "--def-load-cache*", "--def-store-cache*",
              "--allow-expensive-optimizations*", "--fmad*", "--suppress-*", "-suppress-*"),
};
