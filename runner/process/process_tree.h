/* The runner's descendants. The runner adopts orphans, so no descendant escapes it, even with
 * setsid(). */
#ifndef RUNNER_PROCESS_PROCESS_TREE_H
#define RUNNER_PROCESS_PROCESS_TREE_H

#include <stdint.h>
#include <sys/types.h>

void process_tree_adopt_orphans(void); /* call first */

/* A descriptor of the /proc in which the runner started. It stays usable in a sandbox. */
int process_tree_proc_fd(void);

/* process_tree_kill() will skip `child`, which must end by itself when the runner does. */
void process_tree_spare(pid_t child);

uint64_t process_tree_memory(void); /* the descendants' resident bytes, added up */
void process_tree_kill(void);       /* returns when no descendant is left */

#endif
