/* NVIDIA's run-time compiler: a library, which kerncache-nvrtc loads. Most of its options are
 * nvcc's too, and are listed there. */
#include "toolchain/family.h"
#include "toolchain/nvrtc_files.h"

static const struct program_signature signatures[] = {
    SIGNATURE(NVRTC_PROGRAM, NVRTC_USAGE, "nvrtcCompileProgram", .role = ROLE_TOOL,
              .variables = WORDS("NVRTC*", "FINALIZER_*")),
    {0},
};

const struct compiler_family family_nvrtc = {
    .name = NVRTC_PROGRAM,
    .signatures = signatures,
    .lists[LIST_KEYED_VARIABLES] = WORDS("NVRTC_APPEND_FLAGS=*"),
    .lists[LIST_UNMOVABLE_VARIABLES] = WORDS("NVRTC_APPEND_FLAGS=*"),
    .lists[LIST_MOVABLE_OPTIONS] =
        WORDS("-default-device", "--device-as-default-execution-space", "--device-int128",
              "-device-int128", "--device-float128", "-device-float128", "--builtin-move-forward*",
              "-builtin-move-forward*", "--builtin-initializer-list*", "-builtin-initializer-list*",
              "--no-source-include", "-no-source-include", "--minimal", "--no-cache", "-no-cache",
              "--brief-diagnostics*", "-brief-diag*"),
    .lists[LIST_LATE_BUILTIN_PROGRAMS] = WORDS(NVRTC_PROGRAM),
};
