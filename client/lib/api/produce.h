/* Builds in this process's own place, through a runner: under a lease, or with no daemon. */
#ifndef CLIENT_LIB_API_PRODUCE_H
#define CLIENT_LIB_API_PRODUCE_H

#include "client/lib/api/exchange.h"

/* Sets the result. The build outlives a lost daemon, and is then not stored. */
bool produce(struct exchange *exchange, uint32_t heartbeat_ms, struct error *error);

#endif
