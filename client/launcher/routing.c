#include "client/launcher/routing.h"

#include "base/file_info.h"
#include "base/text.h"
#include "client/launcher/links.h"
#include "client/lib/toolchain/compiler.h"

#include <fcntl.h>
#include <stdlib.h>

static const char *chosen(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

static const char *usual_c(struct arena *arena)
{
    return program_find(arena, "gcc") ? "gcc" : "clang";
}

/* Inductor runs g++ and cpp_extension runs c++, which are nearly always one program. */
static const char *usual_cxx(struct arena *arena)
{
    const char *gnu = program_find(arena, "g++"), *system = program_find(arena, "c++");
    if (!gnu || !system)
        return gnu ? "g++" : "c++";
    struct file_info a = file_stat(AT_FDCWD, gnu, 0), b = file_stat(AT_FDCWD, system, 0);
    return same_stamp(&a, &b) ? "g++" : "c++";
}

/* In the order in which PyTorch, FlashInfer and DeepGEMM look. */
static const char *usual_nvcc(struct arena *arena)
{
    const char *toolkit = chosen("CUDA_HOME") ? chosen("CUDA_HOME") : chosen("CUDA_PATH");
    if (toolkit)
        return arena_printf(arena, "%s/bin/nvcc", toolkit);
    return program_find(arena, "nvcc") ? "nvcc" : "/usr/local/cuda/bin/nvcc";
}

/* CuPy does not read CUDA_HOME. */
static const char *cupy_nvcc(struct arena *arena)
{
    return !chosen("CUDA_PATH") && program_find(arena, "nvcc") ? "nvcc"
           : chosen("CUDA_PATH") ? arena_printf(arena, "%s/bin/nvcc", chosen("CUDA_PATH"))
                                 : usual_nvcc(arena);
}

static const struct {
    const char *variable, *(*usual)(struct arena *arena);
} compilers[] = {
    {"CC", usual_c},
    {"CXX", usual_cxx},
    {"PYTORCH_NVCC", usual_nvcc},
    {"FLASHINFER_NVCC", usual_nvcc},
    {"DG_JIT_NVCC_COMPILER", usual_nvcc},
    {"NVCC", cupy_nvcc},
};

static const char *const launchers[] = {"FLASHINFER_NVCC_LAUNCHER", "FLASHINFER_CXX_LAUNCHER",
                                        "CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER",
                                        "CMAKE_CUDA_COMPILER_LAUNCHER"};

/* `value` is a program, or a program and its arguments. */
static bool route(struct arena *arena, const char *variable, const char *value,
                  struct strings *assignments, struct error *error)
{
    size_t size = program_find(arena, value) ? strlen(value) : strcspn(value, " ");
    const char *program = arena_strndup(arena, value, size), *found = program_find(arena, program);
    if (!found)
        return true;
    bool is_path = strchr(program, '/');
    if (!program_is_launcher(is_path ? program : found)) {
        const char *link = links_for(arena, is_path ? found : program, error);
        if (!link)
            return fail_within(error, "%s", variable);
        value = arena_printf(arena, "%s%s", link, value + size);
    }
    strings_add(arena, assignments, arena_printf(arena, "%s=%s", variable, value));
    return true;
}

bool routing_variables(struct arena *arena, struct strings *assignments, struct error *error)
{
    for (size_t i = 0; i < COUNT(compilers); i++) {
        const char *variable = compilers[i].variable, *value = chosen(variable);
        if (!route(arena, variable, value ? value : compilers[i].usual(arena), assignments, error))
            return false;
    }
    const char *launcher = links_launcher(arena, error);
    if (!launcher)
        return false;
    for (size_t i = 0; i < COUNT(launchers); i++)
        if (!chosen(launchers[i]) || !strcmp(chosen(launchers[i]), launcher))
            strings_add(arena, assignments, arena_printf(arena, "%s=%s", launchers[i], launcher));
    strings_add(arena, assignments, "TORCH_NO_COMPILER_WRAPPER=1"); /* else ccache goes in front */
    return !arena->failed || fail_memory(error);
}
