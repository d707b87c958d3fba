/* Jobs: one build each, and the waiters that want its result. Loop thread.
 *
 * A job runs in a worker of the daemon, or under a lease to one of its waiters. The waiter for whom
 * or in whom it runs is the producer. A job knows a waiter only by its order and its handlers. */
#ifndef DAEMON_SCHEDULER_JOB_H
#define DAEMON_SCHEDULER_JOB_H

#include "daemon/access/access.h"
#include "daemon/remote/remote.h"
#include "daemon/scheduler/relation.h"
#include "daemon/store/entry.h"
#include "proto/channel.h"

bool jobs_open(struct error *error);
void jobs_schedule(void); /* on the loop's next turn, starts the jobs that there is room for */
void jobs_tick(void);     /* ends what is overdue, and repeats to waiters what they wait for */

/* Whose work an order may use. */
enum job_sharing {
    JOB_SHARED,      /* it joins a job with the same key, and others join its own */
    JOB_EXCLUSIVE,   /* it gets a job of its own, which may still fetch from a remote store */
    JOB_SELF_RELIANT /* it gets a job of its own, which asks no remote store */
};

/* What a request needs built. The order and all that it points to must outlast the waiter. */
struct job_order {
    struct peer peer;
    struct digest key;
    const Wire__Acquire *acquire;
    const Wire__Build *build;
    struct origin origin;
    enum build_location location;
    enum job_sharing sharing;
    bytes_t variant; /* how the client differed from the last joined result that it rejected */
    struct remote_tried tried;
};

/* Why a waiter is sent back to the store. */
enum job_retry {
    RETRY_UNCHANGED, /* another build may do better */
    RETRY_EXCLUSIVE, /* no build of this key can be shared, so none should wait for another */
    RETRY_IN_CLIENT  /* the daemon could not build or store it */
};

struct waiter_handlers {
    void (*progress)(void *data, const char *waiting_for);
    void (*producing)(void *data); /* the build starts for this waiter */
    void (*leased)(void *data);    /* this waiter is to build, and then to publish or abandon */
    void (*uncached)(void *data, const Wire__Uncached *uncached); /* its build is not stored */

    /* Each of these comes after the waiter has been freed. `entry` is NULL for a failed build. */
    void (*result)(void *data, struct entry *entry, Wire__Candidate__Origin origin,
                   const Wire__Publish *report);
    void (*retry)(void *data, enum job_retry retry);
    void (*found)(void *data, const struct remote_entries *entries); /* in a remote store */
    void (*missed)(void *data); /* the order forbids a build, and no remote store has an entry */
    void (*failed)(void *data, const struct error *error);
};

struct waiter;

uint64_t jobs_remote_round_ms(void); /* the longest wait for one look-up or download */

/* Joins a job or makes one. Sets `*joined` before it calls a handler, which it may do at once. */
void job_join(const struct job_order *order, const struct waiter_handlers *handlers, void *data,
              struct waiter **joined);

/* Frees the waiter, and calls none of its handlers. A job without waiters is cancelled. */
void job_leave(struct waiter *waiter);

/* For the holder of a lease. job_publish() may take the descriptors. job_abandon() also leaves. */
void job_heartbeat(struct waiter *holder, const Wire__Heartbeat *heartbeat);
void job_publish(struct waiter *holder, Wire__Publish *publish, struct descriptors *outputs);
void job_abandon(struct waiter *holder, const Wire__Abandon *abandon);

/* Whether the order's user has a build of the same key running for another order. */
bool job_runs_for_another(const struct job_order *order);

struct waiter_summary {
    const struct peer *peer;
    uint64_t waited_ms;
    bool producer;
};

struct job_summary {
    uint64_t id;
    const char *state;    /* "fetching", "queued", "running" or "storing" */
    const char *location; /* "daemon", "sandbox" or "client"; "" before the build starts */
    bool built;           /* it is being stored, and cannot be cancelled */
    const struct digest *key;
    const char *label, *program, *scope;
    const struct peer *first_peer;
    uint64_t elapsed_ms; /* in this state */
    uint64_t memory;     /* in use, or expected while it is queued */
    struct waiter_summary *waiters;
    size_t waiter_count;
};

/* Every job, the oldest first, in the arena. The pointers in a summary last until a job changes. */
struct job_summary *jobs_summarize(struct arena *arena, size_t *count);

/* Ends a job that is not built yet, and gives the error to every waiter. */
void job_cancel(uint64_t id, const struct error *error);

struct pool_load {
    uint64_t running, queued, waiters, workers, memory_budget;
};

struct pool_load jobs_load(void);

#endif
