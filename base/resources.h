/* The cores, memory and processes that this process may use: the host's, cut down by its cgroups,
 * version 1 or 2. These read /proc and /sys. Any thread. */
#ifndef BASE_RESOURCES_H
#define BASE_RESOURCES_H

#include <stdint.h>

/* nvcc, a shell, gcc, cc1plus, the runner, and their threads. */
enum {
    TASKS_PER_BUILD = 8
};

struct resources {
    uint64_t jobs, memory;
    uint64_t tasks; /* processes and threads, by the cgroups and RLIMIT_NPROC */
};

struct resources resources_find(void);

/* Lowers `resources` to the limits of the cgroups in `membership`, which is the text of
 * /proc/self/cgroup, and of their parents, up to `root`. */
void resources_limit(struct resources *resources, const char *membership, const char *root);

#endif
