#include "client/launcher/variables.h"

#include "base/file_info.h"
#include "base/files.h"
#include "base/host.h"
#include "base/text.h"
#include "toolchain/program.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_SCRIPT_BYTES = MIB
};

static void read_if_script(const char *program, struct buf *text)
{
    char start[2];
    struct error ignored; /* the runner reports a program that cannot be read */
    int fd = open_to_hash(program);
    if (fd >= 0 && pread(fd, start, 2, 0) == 2 && !memcmp(start, "#!", 2))
        read_all(fd, MOST_SCRIPT_BYTES, text, &ignored);
    close_fd(&fd);
}

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

static bool mentions(const struct buf *script, const char *name)
{
    size_t size = strlen(name);
    if (!*name || !script->data)
        return false;
    for (const char *at = strstr(script->data + 1, name); at; at = strstr(at + 1, name))
        if (!is_name_byte(at[-1]) && !is_name_byte(at[size]))
            return true;
    return false;
}

/* A build with -arch=native gets CUDA_VISIBLE_DEVICES, but FACT_GPU stands for the variable in the
 * key, so that ranks with the same kind of GPU share the entry. */
static bool chooses_gpus(const struct plan *plan, const char *variable)
{
    return !plan->unknown_program && family_any_lists(LIST_GPU_VARIABLES, variable) &&
           request_fact(&plan->request, FACT_GPU);
}

static bool compiler_needs(const struct compiler_family *family, struct plan *plan,
                           const struct buf *script, const char *variable)
{

    static const char *const of_terminal[] = {"TERM=*", "COLORTERM=*", "COLUMNS=*", NULL};

    if (starts_with(variable, "PWD=")) /* debug information has this spelling of the folder */
        return plan->relocation == RELOCATE_OFF;
    if (matches_any(variable, of_terminal) && request_fact(&plan->request, FACT_TERMINAL))
        return true;
    if (matches_any(variable, family_list(family, LIST_OWN_VARIABLES)) ||
        chooses_gpus(plan, variable))
        return true;
    if (!script->size || variable_is_unkeyed(variable))
        return false;
    const char *name = arena_strndup(&plan->arena, variable, strcspn(variable, "="));
    return mentions(script, name) &&
           !environment_value(plan->request.environment, plan->request.n_environment, name);
}

static bool is_keyed(const struct plan *plan, const char *variable)
{
    static const char *const volatile_variables[] = {"_=*", "OLDPWD=*", "SHLVL=*", "KERNCACHE_*",
                                                     NULL};
    return !matches_any(variable, volatile_variables) && !chooses_gpus(plan, variable) &&
           !(starts_with(variable, "PWD=") && !strcmp(variable + 4, plan->context.slots[SLOT_CWD]));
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
    struct buf script = {0};
    if (plan->unknown_program) {
        plan_add_fact(plan, FACT_UMASK, arena_printf(arena, "%03o", own_umask()));
        context->environment = plan->request.environment = NULL;
        context->n_environment = plan->request.n_environment = 0;
    } else {
        read_if_script(launch->program, &script);
    }
    struct strings keyed = {0};
    for (char **each = environ; *each; each++) {
        if (!plan->unknown_program && !compiler_needs(launch->family, plan, &script, *each))
            continue;
        char *variable = starts_with(*each, "PATH=")
                             ? arena_printf(arena, "PATH=%s", program_compiler_path(arena))
                             : *each;
        ARENA_PUSH(arena, context->environment, context->n_environment, variable);
        if (is_keyed(plan, variable))
            strings_add(arena, &keyed, variable);
    }
    add_digest(plan, keyed);
    arena->failed |= script.failed;
    buf_free(&script);
}
