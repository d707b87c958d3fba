#include "client/lib/toolchain/compiler.h"

#include "base/file_info.h"
#include "base/text.h"
#include "client/lib/plan/environment.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define LAUNCHER "kerncache"

static const struct {
    const char *title, *variable, *names[2];
} compilers[] = {
    [LANGUAGE_C] = {"C", "CC", {"gcc", "clang"}},
    [LANGUAGE_CXX] = {"C++", "CXX", {"g++", "clang++"}},
    [LANGUAGE_CUDA] = {"CUDA", "NVCC", {"nvcc", "/usr/local/cuda/bin/nvcc"}},
};

bool language_of(const char *name, enum language *language, struct error *error)
{
    static const struct {
        const char *extension;
        enum language language;
    } table[] = {{".c", LANGUAGE_C},
                 {".cc", LANGUAGE_CXX},
                 {".cpp", LANGUAGE_CXX},
                 {".cxx", LANGUAGE_CXX},
                 {".cu", LANGUAGE_CUDA}};
    for (size_t i = 0; i < COUNT(table); i++) {
        if (ends_with(name, table[i].extension)) {
            *language = table[i].language;
            return true;
        }
    }
    return fail(error, ERR_INVALID,
                "%s has an unknown extension: a source ends in .c, .cc, .cpp, .cxx or .cu", name);
}

bool program_is_launcher(const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real) && !strcmp(path_name(real), LAUNCHER))
        return true;
    struct file_info info = file_stat(AT_FDCWD, path, 0),
                     own = file_stat(AT_FDCWD, "/proc/self/exe", 0);
    return info.type == FILE_TYPE_REGULAR && same_stamp(&info, &own); /* a copy or a hard link */
}

static bool is_link(const char *path)
{
    return strcmp(path_name(path), LAUNCHER) && program_is_launcher(path);
}

static char *from_working_folder(struct arena *arena, const char *name)
{
    char cwd[PATH_MAX] = "";
    if (*name != '/' && !getcwd(cwd, sizeof cwd))
        return NULL;
    return path_absolute(arena, cwd, name);
}

char *program_search(struct arena *arena, const char *list, const char *name)
{
    for (size_t most = 1;; most++) {
        struct strings found = search_path(arena, list, name, most);
        if (found.count < most)
            return NULL;
        if (!is_link(found.items[most - 1]))
            return from_working_folder(arena, found.items[most - 1]);
    }
}

char *program_behind(struct arena *arena, const char *link)
{
    char choice[PATH_MAX];
    const char *name = path_name(link);
    ssize_t size = readlink(arena_printf(arena, "%.*s" LINKS_CHOICE, (int)(name - link), link),
                            choice, sizeof choice);
    if (size > 0)
        name = arena_strndup(arena, choice, size);
    if (!strchr(name, '/'))
        return program_search(arena, environment_compiler_path(arena), name);
    return file_stat(AT_FDCWD, name, 0).executable && !is_link(name)
               ? from_working_folder(arena, name)
               : NULL;
}

char *program_find(struct arena *arena, const char *name)
{
    if (!strchr(name, '/'))
        return program_search(arena, environment_compiler_path(arena), name);
    if (!file_stat(AT_FDCWD, name, 0).executable)
        return NULL;
    return is_link(name) ? program_behind(arena, name) : from_working_folder(arena, name);
}

static bool find_chosen(struct arena *arena, const char *chosen, struct strings *words,
                        struct error *error)
{
    char *path = program_find(arena, chosen);
    struct strings parts = strings_split(arena, path ? "" : chosen, ' ');
    if (parts.count > 1 && !strcmp(path_name(parts.items[0]), LAUNCHER))
        return find_chosen(arena, strchr(chosen, ' ') + 1, words, error);
    if (!path && parts.count > 1)
        path = program_find(arena, parts.items[0]);
    if (arena->failed)
        return fail_memory(error);
    if (!path)
        return fail(error, ERR_INVALID, "the compiler %s %s", chosen,
                    !strchr(chosen, '/')   ? "was not found in PATH"
                    : access(chosen, F_OK) ? "does not exist"
                                           : "is not an executable file");
    strings_add(arena, words, path);
    for (size_t i = 1; i < parts.count; i++)
        if (*parts.items[i])
            strings_add(arena, words, parts.items[i]);
    return !arena->failed || fail_memory(error);
}

bool compiler_find(struct arena *arena, enum language language, const char *chosen,
                   struct strings *words, struct error *error)
{
    if (chosen)
        return find_chosen(arena, chosen, words, error);
    const char *variable = compilers[language].variable, *value = getenv(variable);
    if (value && *value)
        return find_chosen(arena, value, words, error) || fail_within(error, "%s", variable);
    const char *const *names = compilers[language].names, *toolkit = getenv("CUDA_HOME");
    char *path = program_find(arena, names[0]);
    if (!path && language == LANGUAGE_CUDA && toolkit)
        path = program_find(arena, arena_printf(arena, "%s/bin/nvcc", toolkit));
    if (path || (path = program_find(arena, names[1])))
        strings_add(arena, words, path);
    if (arena->failed)
        return fail_memory(error);
    return path || fail(error, ERR_INVALID, "no %s compiler was found: install %s, or set %s",
                        compilers[language].title, names[0], variable);
}
