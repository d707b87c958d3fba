/* An export or import in progress. Loop thread, but for `work`. */
#ifndef DAEMON_ADMIN_TRANSFER_H
#define DAEMON_ADMIN_TRANSFER_H

#include "daemon/admin/call.h"
#include "daemon/core/thread_job.h"
#include "proto/bundle_stream.h"

#include <stdatomic.h>

/* The first member of a larger struct on the heap, which is freed when the work has ended. */
struct transfer {
    bool (*work)(struct transfer *transfer, struct error *error); /* on the thread of `job` */
    struct arena arena;
    struct peer peer;
    const void *body; /* the call's */
    struct bundle_stream client;
    Bundle__Outcome outcome;
    atomic_bool cancelled;

    /* private */
    struct thread_job job;
    struct transfer *prev, *next;
};

/* Ends the call. Takes the transfer, which may be NULL for lack of memory. */
void transfer_start(struct transfer *transfer, struct admin_call *call,
                    bool (*work)(struct transfer *transfer, struct error *error));

/* Fails once the daemon is stopping. Any thread. */
bool transfer_may_continue(struct transfer *transfer, struct error *error);

bool transfers_are_running(void);
void transfers_stop(void);

#endif
