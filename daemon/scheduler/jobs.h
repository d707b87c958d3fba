/* Jobs: one build each, and the tickets that wait for it. Loop thread.
 *
 *   ──▶ NEW ──▶ FETCHING ──▶ QUEUED ◀──▶ RUNNING ──▶ STORING
 *        └───────────────────▲      lost lease, or lack of memory       and from each to ENDED
 *
 * A job runs in a worker or under a lease to one of its waiters, whom it then calls its producer.
 */
#ifndef DAEMON_SCHEDULER_JOBS_H
#define DAEMON_SCHEDULER_JOBS_H

#include "daemon/remote/remote.h"
#include "daemon/scheduler/queue.h"
#include "daemon/scheduler/request.h"

enum job_state {
    JOB_NEW,
    JOB_FETCHING,
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_STORING,
    JOB_ENDED
};

/* Others may read it. */
struct job {
    uint64_t id;
    enum job_state state;
    struct digest key;
    char scope[SCOPE_SIZE];
    struct peer peer; /* who asked first */
    struct arena arena;
    Wire__Request *request;
    char *label;
    bytes_t variant;
    bool solo; /* no one joins it */

    struct ticket *waiters, *producer;
    enum build_location site; /* while RUNNING or STORING */
    struct worker *worker;    /* while RUNNING, unless under a lease */
    int64_t since, since_us;  /* in this state: now_ms() and timeline_now() */
    int64_t heard_at;
    uint64_t memory;          /* in use at the last heartbeat */
    bool killed;              /* once already, for lack of memory */
    Wire__Uncached *uncached; /* while STORING */

    struct queue_item claim;
    struct job *lender, *borrower; /* a borrower runs in its lender's place in the pool */
    struct remote_query query;
    struct remote_lookup *remote;
    struct job *prev, *next;
};

extern struct job *jobs; /* the oldest first */

bool jobs_open(struct error *error);
void jobs_schedule(void); /* soon, starts what there is room for */
void jobs_tick(void);     /* ends what is overdue */

struct pool_load {
    uint64_t running, queued, waiters, workers, memory_budget;
};

struct pool_load jobs_load(void);

const char *job_state_name(const struct job *job);

/* Ends a job that is not STORING, and gives the error to every waiter. */
void job_fail(struct job *job, const struct error *error);

/* For tickets. job_publish() may take the descriptors. */
void job_join(struct ticket *ticket);
void job_leave(struct ticket *ticket);
void job_heartbeat(struct job *job, uint64_t memory);
void job_publish(struct job *job, Wire__Publish *publish, struct descriptors *outputs);
void job_abandon(struct job *job, const Wire__Abandon *abandon);

/* For the pool's own files. */
void job_move(struct job *job, enum job_state to);
void job_start(struct job *job, struct ticket *producer);
void job_requeue(struct job *job);
void job_stop_work(struct job *job);
void job_fall_back(struct job *job, const struct error *why);
struct ticket *job_take_waiter(struct job *job);    /* NULL when none is left */
void job_end(struct job *job, struct entry *built); /* once it has no waiter */
bool jobs_enqueue(struct job *job, bool front, struct error *error);
void jobs_dequeue(struct job *job);

#endif
