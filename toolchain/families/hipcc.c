/* AMD's front for clang, or for nvcc. It is a Perl script or a program, by the release of ROCm, and
 * makes the real command from its arguments, a dozen variables and the host's GPUs. */
#include "toolchain/family.h"

static const struct program_signature signatures[] = {{0}};

const struct compiler_family family_hipcc = {
    .name = "hipcc",
    .signatures = signatures,
    .default_programs = {[LANGUAGE_HIP] = "hipcc"},
    .toolkit_variable = "ROCM_PATH",
    .toolkit_folder = "/opt/rocm",
    .memory_guess = 1024 << 20,
    .cost_guess_ms = 10000,
    .only_starts_compiler = true,
    .lists[LIST_PROGRAMS] = WORDS("hipcc"),
    .lists[LIST_NAMED_GPU_OPTIONS] = WORDS("--offload-arch*", "--amdgpu-target=*"),
};
