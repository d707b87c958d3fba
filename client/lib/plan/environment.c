#include "client/lib/plan/environment.h"

#include "base/file_info.h"
#include "base/preload.h"
#include "base/text.h"
#include "client/lib/plan/relocate.h"
#include "toolchain/family.h"
#include "toolchain/program.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct strings environment_flags(struct arena *arena)
{
    const char *flags = NULL;
    for (size_t i = 0; families[i]; i++) {
        for (const char *const *name = family_list(families[i], LIST_FLAG_VARIABLES); *name;
             name++) {
            const char *value = getenv(*name);
            if (value)
                flags = arena_printf(arena, "%s %s", flags ? flags : "", value);
        }
    }
    return flags ? strings_split(arena, flags, ' ') : (struct strings){0};
}

bool environment_is_relative(void)
{
    /* An empty item means the working folder too, but is nearly always a slip of `X=$X:/folder`. */
    for (char **variable = environ; variable && *variable; variable++)
        if (family_any_lists(LIST_PATH_VARIABLES, *variable))
            for (const char *at = strchr(*variable, '='); at; at = strchr(at + 1, ':'))
                if (at[1] && at[1] != '/' && at[1] != ':')
                    return true;
    return false;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* $KERNCACHE_ENV as patterns for matches_any(). */
static struct strings chosen_names(struct arena *arena)
{
    const char *setting = getenv("KERNCACHE_ENV");
    struct strings patterns = {0};
    for (const char *at = setting; at;) {
        at += strspn(at, ", ");
        if (!*at)
            break;
        int size = (int)strcspn(at, ", ");
        strings_add(arena, &patterns,
                    arena_printf(arena, "%.*s%s", size, at, at[size - 1] == '*' ? "" : "=*"));
        at += size;
    }
    return patterns;
}

/* Frameworks find the toolkit by these variables, and only a wrapper can read them in a build. */
static bool only_names_toolkit(const struct plan *plan, const char *variable)
{
    return plan->moves_toolkit && matches_any(variable, WORDS("CUDA_HOME=*", "CUDA_PATH=*"));
}

static bool is_keyed(const struct plan *plan, const char *variable, struct strings chosen)
{
    if (family_any_lists(LIST_PATH_VARIABLES, variable) && !only_names_toolkit(plan, variable))
        return true;
    if (family_any_lists(LIST_KEYED_VARIABLES, variable))
        return true;
    return chosen.count && matches_any(variable, (const char *const *)chosen.items) &&
           !variable_is_unkeyed(variable);
}

const char *environment_other_pwd(const char *cwd)
{
    const char *pwd = getenv("PWD");
    if (!pwd || !*cwd || !strcmp(pwd, cwd))
        return NULL;
    struct file_info named = file_stat(AT_FDCWD, pwd, 0), real = file_stat(AT_FDCWD, cwd, 0);
    return named.inode == real.inode && named.device == real.device ? pwd : NULL;
}

static void add_module_pwd(struct plan *plan)
{
    if (plan->relocation != RELOCATE_OFF)
        return;
    const char *pwd = environment_other_pwd(plan->context.slots[SLOT_CWD]);
    if (pwd)
        plan_add_fact(plan, FACT_PWD, pwd);
}

/* The runner gives each build a TMPDIR of its own, and PWD means nothing to a detached one. */
static bool is_replaced(const struct plan *plan, const char *variable)
{
    if (*variable == 'T')
        return starts_with(variable, "TMPDIR=");
    return *variable == 'P' && (starts_with(variable, "PATH=") ||
                                (starts_with(variable, "PWD=") && !*plan->context.slots[SLOT_CWD]));
}

char *environment_without_own_preload(struct arena *arena, char *variable)
{
    size_t size, name = strlen(PRELOAD_PREFIX);
    if (!starts_with(variable, PRELOAD_PREFIX) || !preload_find_own(variable + name, &size))
        return variable;
    char *copy = arena_strdup(arena, variable);
    if (arena->failed)
        return NULL;
    preload_copy_others(copy + name, variable + name);
    return copy[name] ? copy : NULL;
}

void environment_add(struct plan *plan)
{
    struct arena *arena = &plan->arena;
    Wire__Context *context = &plan->context;
    struct strings chosen = chosen_names(arena), listed = {0};
    ARENA_PUSH(arena, context->environment, context->n_environment,
               arena_printf(arena, "PATH=%s", program_compiler_path(arena)));
    for (char **each = environ; each && *each; each++) {
        char *variable = environment_without_own_preload(arena, *each);
        if (!variable)
            continue;
        if (is_keyed(plan, variable, chosen))
            strings_add(arena, &listed, variable);
        else if (!is_replaced(plan, variable))
            ARENA_PUSH(arena, context->environment, context->n_environment,
                       arena_strdup(arena, variable));
    }
    context->whole_environment = true;
    if (!plan->foreground)
        add_module_pwd(plan);
    if (listed.count)
        qsort(listed.items, listed.count, sizeof *listed.items, by_text);
    for (size_t i = 0; i < listed.count; i++)
        ARENA_PUSH(arena, plan->request.environment, plan->request.n_environment,
                   relocate_variable(plan, listed.items[i],
                                     family_any_lists(LIST_PATH_VARIABLES, listed.items[i])));

    const char *home = getenv("HOME");
    if (home && *home == '/') {
        context->slots[SLOT_HOME] = arena_strdup(arena, home);
        path_tidy(context->slots[SLOT_HOME]);
    }
}
