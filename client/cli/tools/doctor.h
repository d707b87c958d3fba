/* The findings of `doctor`, and the checks that make them. Main thread. */
#ifndef CLIENT_CLI_TOOLS_DOCTOR_H
#define CLIENT_CLI_TOOLS_DOCTOR_H

#include "client/cli/tools/tool.h"

enum grade {
    GRADE_OK,
    GRADE_WARNING, /* the cache works, but less well than it could */
    GRADE_PROBLEM
};

struct exam {
    struct tool *tool;
    struct arena *arena;
    struct finding *findings;
    size_t count;
};

/* `check` and `remedy` must last as long as the arena. Only GRADE_OK goes without a remedy. */
void exam_note(struct exam *exam, const char *check, enum grade grade, const char *remedy,
               const char *format, ...) PRINTF_LIKE(5);

/* Each adds its findings. examine_daemon() gives NULL if no daemon answered. */
const Admin__Health *examine_daemon(struct exam *exam);
void examine_folders(struct exam *exam, const Admin__Health *health);
void examine_programs(struct exam *exam, const Admin__Health *health);

#endif
