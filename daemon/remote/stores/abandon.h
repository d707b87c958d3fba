/* Lets go of a child process or a thread without waiting for it, since a call on a dead mount may
 * outlive even SIGKILL. Any thread. */
#ifndef DAEMON_REMOTE_STORES_ABANDON_H
#define DAEMON_REMOTE_STORES_ABANDON_H

#include "base/error.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/types.h>

/* Kills the process group that `pid` leads, and has a thread reap `pid`. */
void abandon_process(pid_t pid);

/* False while so many abandoned processes live on that no further one should be started. */
bool abandon_has_room(struct error *error);

/* False if `thread` has not ended within `timeout_ms`. It is detached then, and keeps its memory.
 */
bool join_or_abandon(pthread_t thread, int64_t timeout_ms);

#endif
