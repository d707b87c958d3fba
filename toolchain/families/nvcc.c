/* NVIDIA's CUDA compiler, which drives a host compiler. */
#include "toolchain/family.h"
#include "toolchain/program.h"

#define TOOLKIT_FOLDER "/usr/local/cuda"

/* In the order in which PyTorch, FlashInfer and DeepGEMM look. */
static const char *default_nvcc(struct arena *arena)
{
    const char *toolkit = program_variable("CUDA_HOME");
    if (!toolkit)
        toolkit = program_variable("CUDA_PATH");
    if (toolkit)
        return arena_printf(arena, "%s/bin/nvcc", toolkit);
    return program_find(arena, "nvcc") ? "nvcc" : TOOLKIT_FOLDER "/bin/nvcc";
}

/* CuPy does not read CUDA_HOME. */
static const char *cupy_nvcc(struct arena *arena)
{
    const char *toolkit = program_variable("CUDA_PATH");
    if (toolkit)
        return arena_printf(arena, "%s/bin/nvcc", toolkit);
    return program_find(arena, "nvcc") ? "nvcc" : default_nvcc(arena);
}

static const struct compiler_variable compiler_variables[] = {
    {.name = "PYTORCH_NVCC", .default_compiler = default_nvcc},
    {.name = "FLASHINFER_NVCC", .default_compiler = default_nvcc},
    {.name = "DG_JIT_NVCC_COMPILER", .default_compiler = default_nvcc},
    {.name = "NVCC", .default_compiler = cupy_nvcc},
    {0},
};

static const struct program_signature signatures[] = {
    {.name = "__nvcc_device_query",
     .marks = {"cuDeviceGetAttribute", "libcuda.so"},
     .needs_name = true,
     .identity = {.role = ROLE_TOOL}},
    SIGNATURE("nvcc", "Cuda compiler driver", "nvcc.profile", .role = ROLE_SHELL_DRIVER),
    SIGNATURE("cicc", "EDG_BASE", "NVVMCCWIZ", .role = ROLE_TOOL),
    SIGNATURE("cudafe", "EDG_BASE", "Cuda compilation tools", .role = ROLE_TOOL),
    SIGNATURE("nvlink", "Cuda linker", "Cuda compilation tools", .role = ROLE_TOOL),
    SIGNATURE("fatbinary", "fatbinary", "Cuda compilation tools", .role = ROLE_TOOL),
    {0},
};

const struct compiler_family family_nvcc = {
    .name = "nvcc",
    .signatures = signatures,
    .lists[LIST_STEPS] = WORDS("fatbinary", "nvlink", "cicc", "cudafe++"),
    .default_programs = {[LANGUAGE_CUDA] = "nvcc"},
    .toolkit_variable = "CUDA_HOME",
    .toolkit_folder = TOOLKIT_FOLDER,
    .host_option_prefix = "-Xcompiler=",
    .compiler_variables = compiler_variables,
    .temporary_file_mark = "/tmpxft_",
    .memory_guess = 1024 << 20,
    .cost_guess_ms = 30000,
    .no_joined_output = true,
    .words_pass_a_shell = true,
    .link_names_symbols = true,
    .lists[LIST_PROGRAMS] = WORDS("nvcc"),
    .lists[LIST_OWN_VARIABLES] = WORDS("INCLUDES=*", "SYSTEM_INCLUDES=*", "LIBRARIES=*"),
    .lists[LIST_RESPONSE_FILE_OPTIONS] = WORDS("--options-file", "-optf"),
    .lists[LIST_HOST_COMPILER_OPTIONS] = WORDS("-ccbin", "--compiler-bindir"),
    .lists[LIST_RUN_OPTIONS] = WORDS("-run", "--run"),
    .lists[LIST_SOURCE_EXTENSIONS] = WORDS(".cu"),
    .lists[LIST_PATH_VARIABLES] = WORDS("CUDA_HOME=*", "CUDA_PATH=*"),
    .lists[LIST_KEYED_VARIABLES] = WORDS(
        "NVCC_PREPEND_FLAGS=*", "NVCC_APPEND_FLAGS=*", "NVCC_CCBIN=*", "CUDAFE_FLAGS=*",
        "OCG_FLAGS=*", "NVVM_FLAGS=*", "NVLINK_FLAGS=*", "NVASM_FLAGS=*", "NVDISASM_FLAGS=*",
        "LLVMC_FLAGS=*", "LLVMDIS_FLAGS=*", "NVVMCCWIZ=*", "NVVM_IR_VER_CHK=*", "NV_NVVM_VERSION=*",
        "LIBNVVM_*", "EDG_*", "USR_INCLUDE=*", "NOCOLOR=*", "compiler-bindir=*"),
    .lists[LIST_FLAG_VARIABLES] = WORDS("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"),
    .lists[LIST_LAUNCHER_VARIABLES] =
        WORDS("FLASHINFER_NVCC_LAUNCHER", "CMAKE_CUDA_COMPILER_LAUNCHER"),
    .lists[LIST_DEFINE_OPTIONS] = WORDS("--define-macro"),
    .lists[LIST_JOINED_DEFINE_OPTIONS] = WORDS("--define-macro=*"),
    .lists[LIST_VALUE_OPTIONS] = WORDS("-arch", "-code", "-gencode", "-ccbin", "-odir", "-optf",
                                       "--generate-code", "--compiler-bindir"),
    .lists[LIST_WORD_OPTIONS] = WORDS("-arch", "-code", "-gencode"),
    .lists[LIST_PATHLESS_OPTIONS] = WORDS("-G", "-arch*", "-code*", "-rdc=*", "--use_fast_math",
                                          "--expt-*", "--extended-lambda", "-Xcompiler"),
    .lists[LIST_OUTPUT_OPTIONS] = WORDS("--output-file"),
    .lists[LIST_DEPFILE_OPTIONS] = WORDS("--dependency-output"),
    .lists[LIST_ONLY_DEPFILE_OPTIONS] = WORDS("--generate-dependencies"),
    .lists[LIST_ALSO_DEPFILE_OPTIONS] =
        WORDS("--generate-dependencies-*", "--generate-nonsystem-dependencies-*"),
    .lists[LIST_PATH_RECORDING_OPTIONS] =
        WORDS("-G", "-lineinfo", "--generate-line-info", "--device-debug", "-dlto",
              "--dlink-time-opt", "-lto", "lto_*", "-optix-ir", "--optix-ir", "-ltoir", "--ltoir"),
    .lists[LIST_NOT_PATH_RECORDING_OPTIONS] = WORDS("-gencode*", "-gpu-*"),
    .lists[LIST_NATIVE_GPU_OPTIONS] = WORDS("-arch=native", "--gpu-architecture=native"),
    .lists[LIST_GPU_OPTIONS] = WORDS("-arch", "--gpu-architecture"),
    .lists[LIST_PROBE_OPTIONS] = WORDS("-V", "-h", "--dryrun", "-dryrun", "--list-gpu-*"),
    .lists[LIST_MOVABLE_OPTIONS] = WORDS(
        "-gencode*", "--generate-code*", "-arch*", "--gpu-architecture*", "-code*", "--gpu-code*",
        "-cubin", "--cubin", "-ptx", "--ptx", "-fatbin", "--fatbin", "-dc", "--device-c", "-dw",
        "--device-w", "-dlink", "--device-link", "-rdc*", "--relocatable-device-code*", "--expt-*",
        "-expt-*", "--extended-lambda", "-extended-lambda", "--use_fast_math", "-use_fast_math",
        "--ftz*", "-ftz*", "--prec-*", "-prec-*", "--fmad*", "-fmad*", "--maxrregcount*",
        "--restrict", "-restrict", "--extra-device-vectorization", "-extra-device-vectorization",
        "--threads*", "-t", "-t0", "-t1*", "-t2*", "-t3*", "-t4*", "-t6*", "-t8", "-t=*",
        "--split-compile*", "-split-compile*", "--cudart*", "-cudart*", "--cudadevrt*",
        "-cudadevrt*", "--default-stream*", "-default-stream*", "--forward-unknown-*",
        "-forward-unknown-*", "--allow-unsupported-compiler", "-allow-unsupported-compiler",
        "--diag-*", "-diag-*", "--display-error-number", "--disable-warnings", "--W*",
        "--define-macro*", "--undefine-macro*", "--optimize*", "--machine*", "--x", "--x=*",
        "--library", "--library=*", "--generate-dependencies*",
        "--generate-nonsystem-dependencies*", "--generate-dependency-targets",
        "--static-global-template-stub*", "-static-global-template-stub*",
        "--device-entity-has-hidden-visibility*", "-device-entity-has-hidden-visibility*",
        "--compress-mode*", "-compress-mode*", "--no-compress", "-no-compress", "--resource-usage",
        "-res-usage", "--Ofast-compile*"),
    .lists[LIST_MOVABLE_PATH_OPTIONS] =
        WORDS("-ccbin*", "--compiler-bindir*", "--dependency-output*", "--system-include*",
              "--pre-include*", "--library-path*"),
    .lists[LIST_MOVABLE_STEP_OPTIONS] = WORDS("--diag_*", "--display_error_number",
                                              "--promote_warnings", "-compress*", "--compress*"),
    .lists[LIST_DEVICE_DEBUG_OPTIONS] =
        WORDS("-G", "--device-debug", "-lineinfo", "--generate-line-info"),
    .lists[LIST_TO_DRIVER_OPTIONS] = WORDS("-Xcompiler", "--compiler-options"),
    .lists[LIST_TO_LINKER_OPTIONS] = WORDS("--linker-options"),
    .lists[LIST_TO_STEP_OPTIONS] =
        WORDS("-Xptxas", "--ptxas-options", "-Xcudafe", "-Xfatbin", "-Xnvlink", "--nvlink-options"),
    .lists[LIST_UNMOVABLE_VARIABLES] = WORDS("CUDAFE_FLAGS=*"),
    .lists[LIST_LATE_BUILTIN_PROGRAMS] = WORDS("cudafe++", "cicc"),
    .lists[LIST_LIBRARY_HEADER_FOLDERS] =
        WORDS("/include/cccl/", "/include/cub/", "/include/thrust/", "/include/cuda/std/"),
    .lists[LIST_DATA_FILES] = WORDS("/nvvm/libdevice/"),
    .lists[LIST_MODULE_ID_MARKS] = WORDS("__cudaRegisterLinkedBinary_"),
    .lists[LIST_DERIVED_NAME_MARKS] = WORDS("_GLOBAL__N__", "_INTERNAL_", "__nv_static_"),
};
