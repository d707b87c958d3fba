/* Starts a runner to test the sandbox, and blocks until the runner answers. Any thread. */
#ifndef DAEMON_ACCESS_SANDBOX_PROBE_H
#define DAEMON_ACCESS_SANDBOX_PROBE_H

#include "base/arena.h"

/* False, with the reason, if builds cannot run in a sandbox of these trees, or if a tree
 * would show `cache_dir`. */
bool sandbox_probe(const struct strings *trees, const char *cache_dir, struct error *error);

#endif
