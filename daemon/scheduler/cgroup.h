/* A delegated cgroup (version 2), where the daemon has one:
 *
 *     daemon/        the daemon itself, so that a build's lack of memory never kills it
 *     builds/        limited to the memory budget
 *     builds/N/      one build, killed as a whole when it ends
 *
 * Without one, these do nothing. cgroup_remove() is for any thread, the others for the loop. */
#ifndef DAEMON_SCHEDULER_CGROUP_H
#define DAEMON_SCHEDULER_CGROUP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Sets the tree up if `folder`, or with NULL the daemon's own cgroup, has the memory controller, is
 * writable, and holds no other process. */
bool cgroup_adopt(const char *folder);

void cgroup_enter(uint64_t build, pid_t runner, uint64_t budget);
void cgroup_remove(uint64_t build);

#endif
