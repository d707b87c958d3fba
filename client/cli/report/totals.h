/* What the cache did for a job, in all and for each compiler and framework. No I/O. */
#ifndef CLIENT_CLI_REPORT_TOTALS_H
#define CLIENT_CLI_REPORT_TOTALS_H

#include "client/cli/report/savings.h"

struct tool_totals {
    const char *tool;  /* NULL for the whole job */
    uint64_t requests; /* the sum of the next five */
    uint64_t hits, builds, joined, uncached, failed;
    uint64_t spare_hits; /* those that spared no build */
    uint64_t untimed;    /* the uncached that ran without the cache */
    int64_t waited_us, saved_us;
};

/* Requests that were not cached for one reason. */
struct uncached_group {
    const char *tool, *reason;
    const char *detail; /* the first one's */
    uint64_t count;
};

struct job_totals {
    struct tool_totals all;
    struct tool_totals *tools; /* the longest wait first */
    size_t tool_count;
    struct uncached_group *uncached;
    size_t uncached_count;
};

struct job_totals totals_of(struct arena *arena, const struct past_job *job,
                            struct savings *savings);

/* Only those of the whole job, for a list of jobs. */
struct tool_totals totals_without_savings(struct arena *arena, const struct past_job *job);

/* False for an event that is there only for the advice. */
bool event_is_request(const Journal__Event *event);

#endif
