/* Clang, which also compiles CUDA and HIP. */
#include "toolchain/family.h"

static const struct program_signature signatures[] = {
    SIGNATURE("clang", "CCC_OVERRIDE_OPTIONS", "Valid tools include", .role = ROLE_TOOL),
    {0},
};

const struct compiler_family family_clang = {
    .name = "clang",
    .signatures = signatures,
    .lists[LIST_STEPS] = WORDS("clang-*"),
    .default_programs = {[LANGUAGE_C] = "clang", [LANGUAGE_CXX] = "clang++"},
    .also_compiles = {[LANGUAGE_CUDA] = true},
    .known_behind_links = true,
    .header_records_times = true,
    .lists[LIST_PROGRAMS] = WORDS("clang", "clang++"),
    .lists[LIST_SOURCE_EXTENSIONS] = WORDS(".hip", ".ll"),
    .lists[LIST_PATH_VARIABLES] = WORDS("ROCM_PATH=*", "HIP_PATH=*"),
    .lists[LIST_KEYED_VARIABLES] = WORDS(
        "CCC_OVERRIDE_OPTIONS=*", "CLANG_NO_DEFAULT_CONFIG=*", "CC_PRINT_*", "CC_LOG_DIAGNOSTICS*",
        "FORCE_CLANG_DIAGNOSTICS_CRASH=*", "LLVM_OVERRIDE_PRODUCER=*", "AS_SECURE_LOG_FILE=*",
        "RC_DEBUG_*", "HIP_DEVICE_LIB_PATH=*", "CLANG_TOOLCHAIN_PROGRAM_TIMEOUT=*"),
    .lists[LIST_VALUE_OPTIONS] = WORDS("-target", "-mllvm"),
    .lists[LIST_PATH_RECORDING_OPTIONS] =
        WORDS("-fcoverage-*", "-emit-llvm", "-fembed-bitcode", "--offload-compress"),
    .lists[LIST_NOT_PATH_RECORDING_OPTIONS] = WORDS("-gcc-*"),
    .lists[LIST_NATIVE_GPU_OPTIONS] = WORDS("--offload-arch=native", "--cuda-gpu-arch=native"),
    .lists[LIST_REPORT_OPTIONS] = WORDS("-ftime-trace*", "-fproc-stat-report*"),
    .lists[LIST_OWN_CACHE_OPTIONS] = WORDS("-fmodules", "--precompile"),
    .lists[LIST_MOVABLE_OPTIONS] =
        WORDS("-target", "--target=*", "-stdlib=*", "-rtlib=*", "--rtlib=*", "-Qunused-arguments",
              "-fcolor-diagnostics", "-fansi-escape-codes", "-ferror-limit=*",
              "-fmacro-backtrace-limit=*", "-fbracket-depth=*", "-fvectorize", "-fslp-vectorize",
              "-fveclib=*", "-fdenormal-fp-math=*", "-fcxx-exceptions", "-fblocks", "-fdeclspec",
              "-faddrsig", "-fintegrated-as", "-fclang-abi-compat=*"),
    .lists[LIST_MOVABLE_PATH_OPTIONS] = WORDS("--gcc-toolchain=*", "--gcc-install-dir=*"),
    .lists[LIST_UNMOVABLE_OPTIONS] = WORDS("-fopenmp-targets*"),
    .lists[LIST_MANGLED_PATH_MARKS] = WORDS("__omp_offloading_"),
    .lists[LIST_UNMOVABLE_VARIABLES] = WORDS("CCC_OVERRIDE_OPTIONS=*"),
    .lists[LIST_TYPE_PATH_PROGRAMS] = WORDS("clang*", "libclang*"),
    .lists[LIST_DATA_FILES] = WORDS("/libclang_rt."),
    .lists[LIST_UNMOVABLE_FILES] =
        WORDS("/__clang_cuda_runtime_wrapper.h", "/__clang_hip_runtime_wrapper.h"),
};
