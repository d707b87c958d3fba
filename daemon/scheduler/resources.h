/* The cores and memory that the daemon may use: the host's, cut down by its cgroups, version 1
 * or 2. These read /proc and /sys. Any thread. */
#ifndef DAEMON_SCHEDULER_RESOURCES_H
#define DAEMON_SCHEDULER_RESOURCES_H

#include <stdint.h>

struct resources {
    uint64_t jobs, memory;
};

struct resources resources_find(void);

/* Lowers `resources` to the limits of the cgroups in `membership`, which is the text of
 * /proc/self/cgroup, and of their parents, up to `root`. */
void resources_limit(struct resources *resources, const char *membership, const char *root);

#endif
