/* A lease on a group, which the caller's own code produces. A thread sends its heartbeats, so that
 * the lease lapses when the process is stopped, but not when the process is busy. One thread at a
 * time. */
#ifndef CLIENT_LIB_API_LEASE_H
#define CLIENT_LIB_API_LEASE_H

#include "client/lib/api/exchange.h"

/* Moves the exchange's connection, which may be NULL, into its result. */
bool lease_begin(struct exchange *exchange, uint32_t heartbeat_ms, struct error *error);

#endif
