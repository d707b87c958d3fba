/* A user's recent jobs, put together from their journals. Main thread. */
#ifndef CLIENT_CLI_REPORT_HISTORY_H
#define CLIENT_CLI_REPORT_HISTORY_H

#include "proto/journal.h"

struct events {
    Journal__Event **items; /* in the order of their starts */
    size_t count;
};

struct named_journal {
    const char *name;
    struct journal journal;
};

/* One `kerncache run`, with those of the other ranks that started with it, and those within them.
 */
struct past_job {
    const char *name;
    const Journal__Start *start;
    struct strings journals; /* their names */
    struct events events;
    bool incomplete;
    bool nested; /* its events are also among those of the job that ran it */
};

struct history {
    struct past_job *jobs; /* the oldest first */
    size_t count;
};

bool history_read(struct arena *arena, struct history *history, struct error *error);

/* No I/O. It sorts `journals`. The jobs within the journal named `current`, under which the caller
 * runs, count as jobs of their own. */
struct history history_of(struct arena *arena, struct named_journal *journals, size_t count,
                          const char *current);

const struct past_job *history_last(const struct history *history); /* or NULL */

/* The job that has a journal whose name starts with `prefix`. */
const struct past_job *history_find(const struct history *history, const char *prefix,
                                    struct error *error);

static inline int64_t event_end_us(const Journal__Event *event)
{
    return event->start_us + (int64_t)event->duration_us;
}

#endif
