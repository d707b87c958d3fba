/* Finds out where a request comes from. Reads /proc. Loop thread. */
#ifndef DAEMON_SCHEDULER_ORIGIN_H
#define DAEMON_SCHEDULER_ORIGIN_H

#include "daemon/access/access.h"
#include "daemon/scheduler/relation.h"

/* Uses the daemon's own view of the client's ancestors, which reaches across PID namespaces. Where
 * the client is hidden from the daemon, the result points into `build`. */
struct origin origin_of_request(const struct peer *peer, const Wire__Build *build,
                                struct arena *arena);

/* Of a child of the daemon. The result points to `pid`. */
struct origin origin_of_runner(uint64_t user, const uint32_t *pid);

#endif
