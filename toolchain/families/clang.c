/* Clang, which also compiles CUDA and HIP. */
#include "toolchain/family.h"

const struct compiler_family family_clang = {
    .name = "clang",
    .default_programs = {[LANGUAGE_C] = "clang", [LANGUAGE_CXX] = "clang++"},
    .also_compiles = {[LANGUAGE_CUDA] = true},
    .known_behind_links = true,
    .header_records_times = true,
    .lists[LIST_PROGRAMS] = WORDS("clang", "clang++"),
    .lists[LIST_SOURCE_EXTENSIONS] = WORDS(".hip", ".ll"),
    .lists[LIST_PATH_VARIABLES] = WORDS("ROCM_PATH=*", "HIP_PATH=*"),
    .lists[LIST_KEYED_VARIABLES] = WORDS("CCC_OVERRIDE_OPTIONS=*", "CLANG_NO_DEFAULT_CONFIG=*"),
    .lists[LIST_VALUE_OPTIONS] = WORDS("-target", "-mllvm"),
    .lists[LIST_PATH_RECORDING_OPTIONS] =
        WORDS("-fcoverage-*", "-emit-llvm", "-fembed-bitcode", "--offload-compress"),
    .lists[LIST_NOT_PATH_RECORDING_OPTIONS] = WORDS("-gcc-*"),
    .lists[LIST_NATIVE_GPU_OPTIONS] = WORDS("--offload-arch=native", "--cuda-gpu-arch=native"),
    .lists[LIST_REPORT_OPTIONS] = WORDS("-ftime-trace*", "-fproc-stat-report*"),
    .lists[LIST_OWN_CACHE_OPTIONS] = WORDS("-fmodules", "--precompile"),
};
