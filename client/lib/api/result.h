/* A kc_result: a request's outcome, files and messages. One thread at a time. */
#ifndef CLIENT_LIB_API_RESULT_H
#define CLIENT_LIB_API_RESULT_H

#include "base/digest.h"
#include "client/lib/api/client.h"

struct kc_result {
    struct arena arena;
    struct error error;
    bool daemon_silent; /* an ERR_TIMEOUT came with no word of what the request waited for */
    kc_outcome outcome;
    struct hex key;
    const char *reason, *reason_name;
    const char *difference;       /* from the first entry that was rejected; may be NULL */
    struct pending_event *record; /* see record.h; NULL outside a job, and once it is written */

    Wire__Product *product;       /* NULL until there is one */
    const Wire__Failure *failure; /* with ERR_COMPILE */
    const char *diagnostics;
    char **paths;               /* one for each output */
    struct descriptors outputs; /* if the paths are those of descriptors */
    bool ran_here;              /* a foreground command, whose files and messages are out already */

    struct connection *connection; /* on which the daemon holds the entry */
    uint64_t hold;

    struct lease *lease;                                /* with KC_LEASED */
    void (*drop_lease)(kc_result *result, bool failed); /* set with `lease`, for kc_result_free() */
};

kc_result *result_new(void); /* or NULL */

/* The product, the failure and the reason must live in the result's arena. The outputs are in
 * `folder`, or with NULL in `result->outputs`. */
void result_set(kc_result *result, kc_outcome outcome, Wire__Product *product,
                const Wire__Failure *failure, const Wire__Uncached *uncached, const char *folder);

/* A new descriptor of an output, or -1 with the result's error set. */
int result_open(kc_result *result, size_t index);

#endif
