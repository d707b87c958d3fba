/* The one command that a launcher stands for. Main thread. */
#ifndef CLIENT_LAUNCHER_LAUNCH_H
#define CLIENT_LAUNCHER_LAUNCH_H

#include "client/launcher/command_line.h"
#include "client/lib/plan/plan.h"

#include <sys/stat.h>

struct launch {
    struct arena arena;
    char **argv; /* as given, from the compiler's name on */
    size_t count;
    char *program; /* its absolute path; never one of our links */
    const struct compiler_family *family;
    struct command_line command_line;
};

/* Finds the compiler. False if there is none. */
bool launch_resolve(struct launch *launch, bool through_link, struct error *error);

/* Executes the command as it is. Returns only if that fails, with a shell's status for it. */
int launch_unchanged(struct launch *launch);

/* Fills in the plan, or sets the line's `obstacle`. False if a setting is wrong. */
bool launch_describe(struct launch *launch, struct plan *plan, struct error *error);

/* For launch_describe(): what the command gets beside its arguments. */
void launch_add_streams(struct launch *launch, struct plan *plan);
void launch_add_variables(struct launch *launch, struct plan *plan);

static inline mode_t own_umask(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return mask;
}

static inline void launch_bypass(struct launch *launch, enum reason reason, const char *why)
{
    if (launch->command_line.bypass_detail)
        return;
    launch->command_line.reason = reason;
    launch->command_line.bypass_detail = arena_strdup(&launch->arena, why);
}

#endif
