/* Clang, which also compiles CUDA and HIP, and AMD's build of it. */
#include "toolchain/family.h"

static const struct program_signature signatures[] = {
    SIGNATURE("clang", "CCC_OVERRIDE_OPTIONS", "Valid tools include", .role = ROLE_TOOL),
    SIGNATURE("clang-offload-bundler", "A tool to bundle several input files", "unbundle",
              .role = ROLE_TOOL, .variables = WORDS("OFFLOAD_BUNDLER_*", "COMPRESSED_BUNDLE_*")),
    {0},
};

const struct compiler_family family_clang = {
    .name = "clang",
    .signatures = signatures,
    .lists[LIST_STEPS] = WORDS("clang-*"),
    .default_programs = {[LANGUAGE_C] = "clang", [LANGUAGE_CXX] = "clang++"},
    .also_compiles = {[LANGUAGE_CUDA] = true, [LANGUAGE_HIP] = true},
    .known_behind_links = true,
    .header_records_times = true,
    .lists[LIST_PROGRAMS] = WORDS("clang", "clang++", "amdclang", "amdclang++"),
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
              "-faddrsig", "-fintegrated-as", "-fclang-abi-compat=*", "--driver-mode=*",
              "--offload-arch=gfx*", "--offload-arch=native", "--hip-version=*", "--hip-link",
              "-nogpuinc", "-nogpulib", "-fgpu-flush-denormals-to-zero", "-fhip-new-launch-api",
              "--gpu-max-threads-per-block=*", "-fuse-cuid=none"),
    .lists[LIST_MOVABLE_LLVM_OPTIONS] =
        WORDS("-amdgpu-early-inline-all=*", "-amdgpu-function-calls=*"),
    .lists[LIST_MOVABLE_PATH_OPTIONS] =
        WORDS("--gcc-toolchain=*", "--gcc-install-dir=*", "--rocm-path=*", "--hip-path=*",
              "--hip-device-lib-path=*"),
    .lists[LIST_UNMOVABLE_OPTIONS] = WORDS("-fopenmp-targets*"),
    /* HIP's id of a unit is a hash of the source's path and of the arguments. CCOB and a version
     * start a compressed bundle of device code. */
    .lists[LIST_MANGLED_PATH_MARKS] =
        WORDS("__omp_offloading_", "__hip_cuid_", "CCOB\1", "CCOB\2", "CCOB\3"),
    .lists[LIST_UNMOVABLE_VARIABLES] = WORDS("CCC_OVERRIDE_OPTIONS=*"),
    .lists[LIST_TYPE_PATH_PROGRAMS] = WORDS("clang*", "libclang*"),
    .lists[LIST_DATA_FILES] = WORDS("/libclang_rt.", "/amdgcn/bitcode/"),
    .lists[LIST_UNMOVABLE_FILES] = WORDS("/__clang_cuda_runtime_wrapper.h"),
};
