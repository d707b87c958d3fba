/* Each value that is made up here has "/./" in it, or is spelled as no user would spell it. So a
 * script that exports CC=gcc is not taken to have left our value in place. */
#include "client/cli/run_compilers.h"

#include "base/preload.h"
#include "base/text.h"
#include "client/launcher/links.h"
#include "client/preload/child_environment.h"
#include "toolchain/family.h"
#include "toolchain/program.h"

#include <stdlib.h>
#include <unistd.h>

static bool user_has_set(struct arena *arena, const char *name)
{
    const char *value = getenv(name);
    return value && !environment_is_made_up(getenv(SHELL_VARIABLES),
                                            arena_printf(arena, "%s=%s", name, value));
}

static void make_up(struct arena *arena, struct strings *made_up, const char *name,
                    const char *value)
{
    if (!user_has_set(arena, name) && !strchr(value, ':'))
        strings_add(arena, made_up, arena_printf(arena, "%s=%s", name, value));
}

/* A compiler that is found in $PATH is named by its link, which searches when it is run. */
static void make_up_compiler(struct arena *arena, struct strings *made_up,
                             const struct compiler_variable *variable, const char *links)
{
    const char *compiler = variable->default_compiler(arena), *name = path_name(compiler);
    if (!program_find(arena, compiler))
        return;
    const char *folder = name == compiler ? arena_printf(arena, "%s/", links)
                                          : arena_strndup(arena, compiler, name - compiler);
    make_up(arena, made_up, variable->name, arena_printf(arena, "%s./%s", folder, name));
}

static bool make_up_all(struct arena *arena, struct strings *made_up, struct error *error)
{
    const char *links = links_installed_word(arena, LINKS_FOLDER, error);
    const char *launcher = links_installed_word(arena, "bin/./" LAUNCHER_NAME, error);
    if (!links || !launcher)
        return false;
    for (size_t i = 0; families[i]; i++) {
        for (const struct compiler_variable *variable = families[i]->compiler_variables;
             variable && variable->name; variable++)
            make_up_compiler(arena, made_up, variable, links);
        for (const char *const *name = family_list(families[i], LIST_LAUNCHER_VARIABLES); *name;
             name++)
            make_up(arena, made_up, *name, launcher);
    }
    make_up(arena, made_up, "TORCH_NO_COMPILER_WRAPPER", LAUNCHER_NAME);
    return true;
}

/* An allocator or a sanitizer that the user preloads must stay in front. */
static char *preload_assignment(struct arena *arena, const char *library)
{
    char *others = arena_strdup(arena, getenv("LD_PRELOAD") ? getenv("LD_PRELOAD") : "");
    if (!arena->failed && *others)
        preload_copy_others(others, getenv("LD_PRELOAD"));
    return arena_printf(arena, PRELOAD_PREFIX "%s%s%s", others, *others ? ":" : "", library);
}

bool compiler_environment(struct arena *arena, struct strings *assignments, struct error *error)
{
    struct strings made_up = {0};
    const char *library = links_installed_word(arena, INSTALLED_PRELOAD, error);
    if (!library)
        return false;
    if (access(library, R_OK))
        return fail_errno(error, "%s", library);
    if (!make_up_all(arena, &made_up, error))
        return false;
    strings_add(arena, assignments, preload_assignment(arena, library));
    strings_add(arena, assignments,
                arena_printf(arena, SHELL_VARIABLES "=%s",
                             strings_join(arena, made_up.items, made_up.count, ":")));
    for (size_t i = 0; i < made_up.count; i++)
        strings_add(arena, assignments, made_up.items[i]);
    return true;
}
