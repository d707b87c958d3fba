/* One request, from its plan to its result: the client's side of the protocol. It blocks.
 * One thread per exchange. */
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
        *address; /* optional: where the daemon is, if that was found before */

    /* Optional: told what the request waits for, and of a runner that starts (or with 0, ends). */
    void (*progress)(void *data, const char *text);
    void (*runner)(void *data, pid_t pid);
    void *data;

    struct connection *connection; /* private */
};

/* The end of a timeout as the public functions take it. */
bool exchange_deadline(int timeout, int64_t *deadline, struct error *error);

/* Fills in the result. A lost daemon is dialled again. */
void acquire_run(struct exchange *exchange);

/* For a lease holder, whose link is in `exchange`. Publishes what was built, and sets the result:
 * from the store, or else from `outputs`, which it takes. False if the daemon wants it built again.
 */
bool exchange_publish(struct exchange *exchange, Wire__Publish *publish,
                      struct descriptors *outputs);

#endif
