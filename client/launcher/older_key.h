/* Finds an entry under either key of a command whose key has changed since release 0.1.
 * Main thread. */
#ifndef CLIENT_LAUNCHER_OLDER_KEY_H
#define CLIENT_LAUNCHER_OLDER_KEY_H

#include "client/lib/api/exchange.h"

/* Looks under the plan's key, and then under that of its `make_older`. It never builds. True if the
 * exchange has its result, or its error. After a hit under the older key, the plan is that one. */
bool older_key_look_up(struct exchange *exchange);

#endif
