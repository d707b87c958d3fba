/* A request's event in the journal of `kerncache run`. Outside such a job, these do nothing. One
 * thread per result. */
#ifndef CLIENT_LIB_API_RECORD_H
#define CLIENT_LIB_API_RECORD_H

#include "client/lib/api/result.h"
#include "client/lib/plan/plan.h"

/* On the caller's thread, as the request starts. */
void record_begin(kc_result *result, const struct plan *plan);

/* Writes the event, once. Under a lease it does nothing, and is called again, with a `plan` of
 * NULL, when the lease has ended. */
void record_end(kc_result *result, const struct plan *plan);

/* For a compiler that runs without the cache. */
void record_bypass(const char *program, const Wire__Uncached *uncached);

#endif
