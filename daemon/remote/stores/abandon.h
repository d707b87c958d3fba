/* Ends a child process without waiting for it, since one that is in a call on a dead mount may
 * outlive SIGKILL. Any thread. */
#ifndef DAEMON_REMOTE_STORES_ABANDON_H
#define DAEMON_REMOTE_STORES_ABANDON_H

#include "base/error.h"

#include <sys/types.h>

/* Kills the process group that `pid` leads, and has a thread reap `pid`. */
void abandon_process(pid_t pid);

/* False while so many abandoned processes live on that no further one should be started. */
bool abandon_has_room(struct error *error);

#endif
