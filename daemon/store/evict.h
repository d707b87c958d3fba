/* Keeps the store within its limits, in the background, a few entries at a time. Loop thread. */
#ifndef DAEMON_STORE_EVICT_H
#define DAEMON_STORE_EVICT_H

#include "base/error.h"
#include "daemon/store/eviction_policy.h"

/* `freed` counts the entries removed, and the bytes of the folders deleted. */
typedef void evicted_fn(void *data, struct amount freed, const struct error *error);

/* Starts a pass unless one is running. With `done`, the pass is forced: it brings the store under
 * its caps even if that deletes folders which were handed out just now. */
void evict_start(evicted_fn *done, void *data);

/* Lets the pass in progress end early, and starts no other. */
void evict_stop(void);

#endif
