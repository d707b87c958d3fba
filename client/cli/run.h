/* The environment that points frameworks at the cache, for `run` and `env`. Main thread. */
#ifndef CLIENT_CLI_RUN_H
#define CLIENT_CLI_RUN_H

#include "base/arena.h"

/* Adds NAME=VALUE for each variable to set. Applying them a second time changes nothing. A part
 * that cannot be set up is a warning, unless $KERNCACHE_STRICT is on. With $KERNCACHE_DISABLE on,
 * there is none. */
bool run_environment(struct arena *arena, struct strings *assignments, struct error *error);

#endif
