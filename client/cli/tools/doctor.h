/* The findings of `doctor`, and the checks that make them. Main thread. */
#ifndef CLIENT_CLI_TOOLS_DOCTOR_H
#define CLIENT_CLI_TOOLS_DOCTOR_H

#include "client/cli/tools/tool.h"

enum severity {
    SEVERITY_OK,
    SEVERITY_WARNING, /* the cache works, but less well than it could */
    SEVERITY_PROBLEM
};

struct doctor {
    struct tool *tool;
    struct arena *arena;
    struct finding *findings;
    size_t count;
};

/* `check` and `remedy` must last as long as the arena. Only SEVERITY_OK goes without a remedy. */
void doctor_note(struct doctor *doctor, const char *check, enum severity severity,
                 const char *remedy, const char *format, ...) PRINTF_LIKE(5);

/* Each adds its findings. doctor_check_daemon() gives NULL if no daemon answered. */
const Admin__Health *doctor_check_daemon(struct doctor *doctor);
void doctor_check_folders(struct doctor *doctor, const Admin__Health *health);
void doctor_check_programs(struct doctor *doctor, const Admin__Health *health);
void doctor_check_stores(struct doctor *doctor, const Admin__Health *health);
void doctor_check_frameworks(struct doctor *doctor);

#endif
