/* The runner's descendants. It adopts orphans, so none can slip away, even with setsid(). */
#ifndef RUNNER_PROCESS_PROCESS_TREE_H
#define RUNNER_PROCESS_PROCESS_TREE_H

#include <stdint.h>
#include <sys/types.h>

void process_tree_adopt_orphans(void);
int process_tree_proc_fd(void);       /* a descriptor of the runner's own /proc, in a sandbox too */
void process_tree_spare(pid_t child); /* from process_tree_kill(); it must end with the runner */
uint64_t process_tree_memory(void);   /* resident bytes, added up */
void process_tree_kill(void);         /* returns when none is left */

#endif
