#include "client/lib/compiler.h"

#include "client/lib/environment.h"
#include "proto/base/text.h"
#include "proto/look.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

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

char *program_find(struct arena *arena, const char *name)
{
    if (!strchr(name, '/')) {
        struct strings found = search_path(arena, environment_path(), name, 1);
        name = found.count ? found.items[0] : NULL;
    } else if (!look_at(AT_FDCWD, name, 0).executable) {
        name = NULL;
    }
    char cwd[PATH_MAX] = "";
    if (!name || (*name != '/' && !getcwd(cwd, sizeof cwd)))
        return NULL;
    char *path = arena_printf(arena, "%s/%s", cwd, name);
    path_tidy(path);
    return path;
}

static bool find_chosen(struct arena *arena, const char *chosen, struct strings *words,
                        struct error *error)
{
    char *path = program_find(arena, chosen);
    struct strings parts = strings_split(arena, path ? "" : chosen, ' ');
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
