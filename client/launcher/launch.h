/* The one command that a launcher stands for. Main thread. */
#ifndef CLIENT_LAUNCHER_LAUNCH_H
#define CLIENT_LAUNCHER_LAUNCH_H

#include "client/launcher/command_line.h"
#include "client/launcher/launcher.h"
#include "client/lib/plan/plan.h"

struct launch {
    struct arena arena;
    enum launcher_start start;
    const char *caught; /* the file that the job meant to execute, for START_CAUGHT */
    char **argv;        /* as given, from the compiler's name on */
    size_t count;
    char *program; /* its absolute path; never one of the launcher's links */
    const struct compiler_family *family;
    struct command_line command_line;
};

/* Decides that the command runs without the cache. The first reason given counts. */
static inline void launch_bypass(struct launch *launch, enum reason reason, const char *why)
{
    if (launch->command_line.bypass_detail)
        return;
    launch->command_line.reason = reason;
    launch->command_line.bypass_detail = arena_strdup(&launch->arena, why);
}

#endif
