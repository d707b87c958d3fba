#include "client/launcher/variables.h"

#include "base/host.h"
#include "base/text.h"
#include "client/lib/plan/environment.h"
#include "proto/variables.h"
#include "toolchain/program.h"

#include <stdlib.h>
#include <unistd.h>

static bool is_usual_pwd(const struct plan *plan, const char *variable)
{
    return starts_with(variable, "PWD=") && !strcmp(variable + 4, plan->context.slots[SLOT_CWD]);
}

/* Whether the variable counts for this compiler although no family lists it for every command. */
static bool counts_for_compiler(const struct launch *launch, const struct plan *plan,
                                const char *variable)
{
    static const char *const of_terminal[] = {"TERM=*", "COLORTERM=*", "COLUMNS=*", NULL};
    if (starts_with(variable, "PWD=")) /* debug information has this spelling of the folder */
        return plan->relocation == RELOCATE_OFF && !is_usual_pwd(plan, variable);
    if (matches_any(variable, of_terminal) && request_fact(&plan->request, FACT_TERMINAL))
        return true;
    return matches_any(variable, family_list(launch->family, LIST_OWN_VARIABLES));
}

/* Ranks share a command that looks like a compile, such as mpicc's. If its programs name a rank's
 * variable, the manifest has a row for that. */
static bool counts_for_unknown(const struct launch *launch, const struct plan *plan,
                               const char *variable)
{
    static const char *const volatile_variables[] = {"_=*", "OLDPWD=*", "SHLVL=*", "KERNCACHE_*",
                                                     NULL};
    if (launch->command_line.compiles && variable_is_identity(variable))
        return false;
    return !matches_any(variable, volatile_variables) && !is_usual_pwd(plan, variable);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_digest(struct plan *plan, struct strings keyed)
{
    if (!keyed.count)
        return;
    qsort(keyed.items, keyed.count, sizeof *keyed.items, by_text);
    hasher_t hasher;
    hasher_start(&hasher);
    for (size_t i = 0; i < keyed.count; i++)
        hasher_text(&hasher, keyed.items[i]);
    struct digest digest = hasher_finish(&hasher);
    plan_add_fact(plan, FACT_ENVIRONMENT, hex(&digest, DIGEST_SIZE).text);
}

void variables_add_to_plan(struct launch *launch, struct plan *plan)
{
    struct arena *arena = &plan->arena;
    Wire__Context *context = &plan->context;
    struct strings keyed = {0};
    if (!plan->unknown_program) {
        for (char **each = environ; *each; each++)
            if (counts_for_compiler(launch, plan, *each))
                strings_add(arena, &keyed, *each);
        add_digest(plan, keyed);
        return;
    }
    plan_add_fact(plan, FACT_UMASK, arena_printf(arena, "%03o", own_umask()));
    plan->shared_by_ranks = launch->command_line.compiles;
    struct strings chosen = {.items = plan->request.environment,
                             .count = plan->request.n_environment};
    context->environment = plan->request.environment = NULL;
    context->n_environment = plan->request.n_environment = 0;
    for (char **each = environ; *each; each++) {
        char *variable = starts_with(*each, "PATH=")
                             ? arena_printf(arena, "PATH=%s", program_compiler_path(arena))
                             : environment_without_own_preload(arena, *each);
        if (!variable)
            continue;
        ARENA_PUSH(arena, context->environment, context->n_environment, variable);
        if (counts_for_unknown(launch, plan, variable) ||
            (variable_is_identity(variable) &&
             strings_contain(chosen.items, chosen.count, variable)))
            strings_add(arena, &keyed, variable);
    }
    add_digest(plan, keyed);
}
