/* An export or import in progress. Loop thread, but for `work`. */
#ifndef DAEMON_ADMIN_TRANSFER_H
#define DAEMON_ADMIN_TRANSFER_H

#include "daemon/admin/call.h"
#include "daemon/core/thread_job.h"
#include "proto/bundle_stream.h"

#include <stdatomic.h>

/* The first member of a larger struct on the heap, which is freed when the work has ended. */
struct transfer {
    bool (*work)(struct transfer *transfer, struct error *error); /* on an errand's thread */
    struct arena arena;
    struct peer peer;
    const void *body; /* the call's */
    struct duplex client;
    Bundle__Outcome outcome;
    atomic_bool cancelled;

    /* private */
    struct thread_job errand;
    struct transfer *prev, *next;
};

/* Ends the call. Takes the transfer, which may be NULL for lack of memory. */
void transfer_start(struct transfer *transfer, struct admin_call *call,
                    bool (*work)(struct transfer *transfer, struct error *error));

bool transfer_goes_on(struct transfer *transfer, struct error *error); /* any thread */
void transfers_stop(void);

#endif
