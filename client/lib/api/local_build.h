/* A local build: a runner that this process starts, under a lease or with no daemon. It blocks.
 * One thread per exchange. */
#ifndef CLIENT_LIB_API_LOCAL_BUILD_H
#define CLIENT_LIB_API_LOCAL_BUILD_H

#include "client/lib/api/exchange.h"

/* Sets the result. The build outlives a lost daemon, and is then not stored. */
bool local_build_run(struct exchange *exchange, uint32_t heartbeat_ms, struct error *error);

#endif
