/* How many fetches of a key have followed one another without a pause. A store that always has one
 * more entry, which the client rejects or eviction takes, must not keep a request from its build.
 * Loop thread. */
#ifndef DAEMON_REMOTE_STREAK_H
#define DAEMON_REMOTE_STREAK_H

#include "proto/digest.h"

int streak_of(const struct digest *key);
void streak_count(const struct digest *key, int fetches);

#endif
