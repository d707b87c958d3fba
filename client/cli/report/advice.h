/* The changes that would save most of a job's time in later runs. No I/O. */
#ifndef CLIENT_CLI_REPORT_ADVICE_H
#define CLIENT_CLI_REPORT_ADVICE_H

#include "client/cli/report/history.h"

struct advice {
    const char *name; /* for programs */
    const char *text;
    int64_t saves_us; /* 0 if the work ran without the cache, and so was not timed */
};

struct advice_list {
    struct advice *items; /* the largest saving first */
    size_t count;
};

struct advice_list advice_for(struct arena *arena, const struct history *history,
                              const struct past_job *job);

#endif
