/* Tries the sandbox out. It waits for a runner, for some milliseconds. Loop thread, at the start
 * and on a reload. */
#ifndef DAEMON_SERVER_TRIAL_H
#define DAEMON_SERVER_TRIAL_H

#include "proto/base/arena.h"

/* False, with the reason, if builds cannot run in a sandbox of these trees. */
bool trial_sandbox(const struct strings *trees, struct error *error);

#endif
