/* One request's exchange with the daemon: its state, and the steps that acquire.c, local_build.c
 * and lease.c share. They block. One thread per exchange. */
#ifndef CLIENT_LIB_API_EXCHANGE_H
#define CLIENT_LIB_API_EXCHANGE_H

#include "client/lib/api/result.h"
#include "client/lib/plan/plan.h"

struct exchange {
    kc_client *client;
    struct plan *plan;
    struct deadline deadline;
    kc_result *result;
    const struct daemon_address
        *address;        /* optional: where the daemon is, if the caller has looked that up */
    const char *receipt; /* optional: where a module's receipt goes */

    /* Optional: told what the request waits for, and of a runner that starts (or with 0, ends). */
    void (*progress)(void *data, const char *text);
    void (*runner)(void *data, pid_t pid);
    /* Optional: called at a miss, and may change the plan's description and the deadline. */
    void (*missed)(void *data);
    void *data;

    uint64_t max_output_size;      /* from the Lease */
    struct connection *connection; /* NULL without a daemon, and once a lease has taken it */
};

enum exchange_step {
    EXCHANGE_CONTINUE,
    EXCHANGE_DONE,
    EXCHANGE_FAILED
};

/* The end of a timeout as the public functions take it. */
bool exchange_deadline(int timeout, int64_t *deadline, struct error *error);

bool exchange_send(struct exchange *exchange, const ProtobufCMessage *message, struct error *error);

/* Checks a candidate, and accepts it as the result or rejects it. With `built_here`, this process
 * has just built the candidate, so only the outputs are checked. A preview is no result. */
enum exchange_step exchange_verify(struct exchange *exchange, const Wire__Candidate *candidate,
                                   bool built_here, struct error *error);

/* For a lease holder, whose connection is in `exchange`. Publishes what was built, and sets the
 * result: from the store, or else from `outputs`, which it takes. False if the daemon wants it
 * built again.
 */
bool exchange_publish(struct exchange *exchange, Wire__Publish *publish,
                      struct descriptors *outputs);

#endif
