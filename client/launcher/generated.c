#include "client/launcher/generated.h"

#include "base/file_info.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>

enum {
    STEM_SIZE = 52,    /* "c", and 51 digits of base 32 */
    RANDOM_LETTERS = 8 /* in a name from Python's tempfile */
};

/* A JIT's command has only the inputs of one row, and one of the row's marks in some word. */
static const struct jit_command {
    const char *const *inputs;
    const char *const *marks;
    const char *beside; /* a file in the folder of the inputs, or NULL */
} jit_commands[] = {
    /* load_inline() of PyTorch and of tvm-ffi, and their links */
    {.inputs = WORDS("main.cpp", "cuda.cu"),
     .marks = WORDS("-DTORCH_EXTENSION_NAME=", "/tvm_ffi/include"),
     .beside = "build.ninja"},
    {.inputs = WORDS("main.o", "cuda.cuda.o", "cuda.o", "cpp_0.o", "cuda_0.o"),
     .marks = WORDS("-ltorch_cpu", "-ltvm_ffi"),
     .beside = "build.ninja"},
    /* Inductor preprocesses this to name its precompiled header */
    {.inputs = WORDS("header.hpp"), .marks = WORDS("TORCH_INDUCTOR_CPP_WRAPPER")},
    /* DeepGEMM, which other packages also carry under names of their own */
    {.inputs = WORDS("kernel.cu"), .marks = WORDS("gemm/include")},
    {.inputs = WORDS("tvm_kernels.cu"), .marks = WORDS("/tilelang/")},
};

static bool has_mark(struct strings words, const char *const *marks)
{
    for (; *marks; marks++)
        for (size_t i = 0; i < words.count; i++)
            if (strstr(words.items[i], *marks))
                return true;
    return false;
}

static bool lies_beside(const char *input, const char *name)
{
    char path[PATH_MAX];
    if (!path_format(path, "%.*s%s", (int)(path_name(input) - input), input, name))
        return false;
    return file_stat(AT_FDCWD, path, 0).type == FILE_TYPE_REGULAR;
}

static bool is_command(const struct jit_command *command, struct strings inputs,
                       struct strings words)
{
    for (size_t i = 0; i < inputs.count; i++)
        if (!matches_any(path_name(inputs.items[i]), command->inputs))
            return false;
    if (!has_mark(words, command->marks))
        return false;
    return !command->beside || lies_beside(inputs.items[0], command->beside);
}

/* Inductor keeps such a file in a folder named after the first two digits, or with its headers. */
static bool is_inductors(const char *path)
{
    const char *name = path_name(path);
    if (*name != 'c' || strspn(name, "abcdefghijklmnopqrstuvwxyz234567") != STEM_SIZE ||
        name[STEM_SIZE] != '.')
        return false;
    const char folder[] = {'/', name[1], name[2], '/', 'c', '\0'};
    return strstr(path, folder) || strstr(path, "/precompiled_headers/");
}

/* cuTile names a kernel's files by the kernel and random letters. Those with which it tests the
 * compiler start with "probe", and each has letters of its own. Returns the stem's size, or 0. */
static size_t cutiles_stem(const char *path)
{
    const char *name = path_name(path);
    size_t size = strcspn(name, ".");
    bool probe = starts_with(name, "probe") && !strcmp(name + size, ".cubin");
    if (size <= RANDOM_LETTERS || !(probe || !strcmp(name + size, ".bytecode")))
        return 0;
    const char *letters = name + size - RANDOM_LETTERS;
    return strspn(letters, "abcdefghijklmnopqrstuvwxyz0123456789_") == RANDOM_LETTERS ? size : 0;
}

bool generated_by_jit(const struct command_line *line, struct strings words)
{
    if (!line->inputs.count || !line->output)
        return false;
    /* With these a path reaches the loader: lld names the base version after the output's path. */
    if (has_mark(words, WORDS("-version-script", "-dynamic-linker")))
        return false;
    if (line->inputs.count == 1 && cutiles_stem(line->inputs.items[0]))
        return has_mark(words, WORDS("--gpu-name"));
    bool inductor = true;
    for (size_t i = 0; i < line->inputs.count; i++)
        inductor &= is_inductors(line->inputs.items[i]);
    for (size_t i = 0; i < COUNT(jit_commands) && !inductor; i++)
        if (is_command(&jit_commands[i], line->inputs, words))
            return true;
    return inductor;
}

char *generated_stem(struct arena *arena, const char *path)
{
    size_t size = is_inductors(path) ? STEM_SIZE : cutiles_stem(path);
    return size ? arena_strndup(arena, path_name(path), size) : NULL;
}
