#include "toolchain/compiler.h"

#include "base/text.h"
#include "toolchain/family.h"

#include <stdlib.h>

static bool find_chosen(struct arena *arena, const char *chosen, struct strings *words,
                        struct error *error)
{
    char *path = program_find(arena, chosen);
    struct strings parts = strings_split(arena, path ? "" : chosen, ' ');
    if (parts.count > 1 && !strcmp(path_name(parts.items[0]), LAUNCHER_NAME))
        return find_chosen(arena, strchr(chosen, ' ') + 1, words, error);
    if (!path && parts.count > 1)
        path = program_find(arena, parts.items[0]);
    if (arena->failed)
        return fail_memory(error);
    if (!path)
        return fail(error, ERR_INVALID, "the compiler %s %s", chosen,
                    strchr(chosen, '/') ? program_path_problem(chosen) : "was not found in PATH");
    strings_add(arena, words, path);
    for (size_t i = 1; i < parts.count; i++)
        if (*parts.items[i])
            strings_add(arena, words, parts.items[i]);
    if (arena->failed)
        return fail_memory(error);
    return true;
}

/* In $PATH, and then in the family's toolkit. */
static char *find_default(struct arena *arena, const struct compiler_family *family,
                          const char *name)
{
    char *path = program_find(arena, name);
    const char *toolkit = family->toolkit_variable ? getenv(family->toolkit_variable) : NULL;
    if (!path && toolkit)
        path = program_find(arena, arena_printf(arena, "%s/bin/%s", toolkit, name));
    if (!path && family->toolkit_folder)
        path = program_find(arena, arena_printf(arena, "%s/bin/%s", family->toolkit_folder, name));
    return path;
}

bool compiler_find(struct arena *arena, enum language language, const char *chosen,
                   struct strings *words, struct error *error)
{
    if (chosen)
        return find_chosen(arena, chosen, words, error);
    const char *variable = language_variable(language), *value = program_variable(variable);
    if (value) {
        if (!find_chosen(arena, value, words, error))
            return fail_within(error, "%s", variable);
        return true;
    }
    const char *preferred = NULL, *path = NULL;
    for (size_t i = 0; families[i] && !path; i++) {
        const char *name = families[i]->default_programs[language];
        if (!name)
            continue;
        if (!preferred)
            preferred = name;
        path = find_default(arena, families[i], name);
    }
    if (path)
        strings_add(arena, words, path);
    if (arena->failed)
        return fail_memory(error);
    if (!path)
        return fail(error, ERR_INVALID, "no %s compiler was found: install %s, or set %s",
                    language_title(language), preferred, variable);
    return true;
}
