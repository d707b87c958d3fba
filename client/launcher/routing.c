#include "client/launcher/routing.h"

#include "base/text.h"
#include "client/launcher/links.h"
#include "toolchain/family.h"
#include "toolchain/program.h"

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

static bool route_compilers(struct arena *arena, const struct compiler_family *family,
                            struct strings *assignments, struct error *error)
{
    for (const struct compiler_variable *variable = family->compiler_variables;
         variable && variable->name; variable++) {
        const char *value = program_variable(variable->name);
        if (!value)
            value = variable->default_compiler(arena);
        if (!route(arena, variable->name, value, assignments, error))
            return false;
    }
    return true;
}

/* A launcher that the user chose stays. */
static void route_launchers(struct arena *arena, const struct compiler_family *family,
                            const char *launcher, struct strings *assignments)
{
    for (const char *const *name = family_list(family, LIST_LAUNCHER_VARIABLES); *name; name++) {
        const char *chosen = program_variable(*name);
        if (!chosen || !strcmp(chosen, launcher))
            strings_add(arena, assignments, arena_printf(arena, "%s=%s", *name, launcher));
    }
}

bool routing_variables(struct arena *arena, struct strings *assignments, struct error *error)
{
    for (size_t i = 0; families[i]; i++)
        if (!route_compilers(arena, families[i], assignments, error))
            return false;
    const char *launcher = links_launcher(arena, error);
    if (!launcher)
        return false;
    for (size_t i = 0; families[i]; i++)
        route_launchers(arena, families[i], launcher, assignments);
    strings_add(arena, assignments, "TORCH_NO_COMPILER_WRAPPER=1"); /* else ccache goes in front */
    if (arena->failed)
        return fail_memory(error);
    return true;
}
