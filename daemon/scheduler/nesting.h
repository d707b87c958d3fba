/* The graph of who waits for whom: requests wait for work, and the work in progress may wait for
 * requests that it made. Loop thread. */
#ifndef DAEMON_SCHEDULER_NESTING_H
#define DAEMON_SCHEDULER_NESTING_H

#include "base/digest.h"
#include "daemon/scheduler/relation.h"

/* A job. Start from zeros. */
struct work {
    const struct digest *key;
    bool queued;            /* it needs a place in the pool */
    bool probe;             /* a framework asked it only to learn about its tools */
    struct builder builder; /* from work_begin() to work_end() */

    /* Only this module uses these. */
    uint64_t visit;
    struct work *prev, *next;
};

/* A request's wait for a job. Only this module writes it. */
struct wait {
    const struct origin *origin;
    struct work *work;
    int64_t since_ms;
    bool under_runner; /* it may come from a runner's command */
    struct wait *prev, *next;
};

void work_begin(struct work *work, enum builder_kind kind, struct origin origin);
void work_end(struct work *work); /* also of work that has not begun */

void wait_begin(struct wait *wait, const struct origin *origin, struct work *work);
void wait_end(struct wait *wait);

/* Whether a request certainly comes from within a build of this very key. */
bool nesting_is_recursive(const struct origin *origin, const struct digest *key);

/* Whether a request comes from a program that was started by a process which runs a probe. */
bool nesting_is_within_probe(const struct origin *origin);

/* The wait for queued work with the best claim to the place of `lender`, or NULL. */
struct wait *nesting_find_borrower(const struct work *lender);

/* Whether some build in progress seems unable to end before this wait does. */
bool nesting_holds_up_a_build(const struct wait *wait);

/* Whether the build that this wait is for is such a build, directly or through others. */
bool nesting_is_cycle(const struct wait *wait);

#endif
