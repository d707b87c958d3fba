/* The runner's descendants. It adopts orphans, so none can slip away, even with setsid(). */
#ifndef RUNNER_EXEC_PROCESS_TREE_H
#define RUNNER_EXEC_PROCESS_TREE_H

#include <stdint.h>
#include <sys/types.h>

void family_adopt_orphans(void);
int family_proc(void);          /* a descriptor of the runner's own /proc, in a sandbox too */
void family_spare(pid_t child); /* from family_kill(); it must end with the runner */
uint64_t family_memory(void);   /* resident bytes, added up */
void family_kill(void);         /* returns when none is left */

#endif
