/* A lease on a group, which the caller's own code produces. A thread sends its heartbeats, so that
 * it lapses when the process is stopped, but not when it is merely busy. */
#ifndef CLIENT_LIB_API_LEASE_H
#define CLIENT_LIB_API_LEASE_H

#include "client/lib/api/exchange.h"

/* Moves the exchange's link, which may be NULL, into its result. */
bool lease_begin(struct exchange *exchange, uint32_t heartbeat_ms, struct error *error);

/* Gives up the result's lease, if it has one. */
void lease_drop(kc_result *result, bool failed);

#endif
