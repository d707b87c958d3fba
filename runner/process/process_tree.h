/* The runner's descendants. The runner adopts orphans, so no descendant escapes it, even with
 * setsid(). */
#ifndef RUNNER_PROCESS_PROCESS_TREE_H
#define RUNNER_PROCESS_PROCESS_TREE_H

#include "base/buf.h"

#include <stdint.h>
#include <sys/types.h>

void process_tree_adopt_orphans(void); /* call first */

/* A descriptor of the /proc in which the runner started. It stays usable in a sandbox. */
int process_tree_proc_fd(void);

/* process_tree_kill() will skip `child`, which must end by itself when the runner does. */
void process_tree_spare(pid_t child);

pid_t process_tree_process_of(pid_t thread);         /* `thread` itself if that has ended */
pid_t process_tree_tracer_of(pid_t thread);          /* 0 for none */
bool process_tree_handles(pid_t thread, int signal); /* it has a handler for the signal */
bool process_tree_is_running(pid_t pid);             /* it exists, and is no zombie */
bool process_tree_contains(pid_t pid);               /* it is a descendant, or a thread of one */

/* Appends the arguments of the process, each with a NUL after it. */
bool process_tree_read_arguments(pid_t pid, struct buf *words);

bool process_tree_has_running_child(void); /* the spared one does not count */
void process_tree_each_thread(pid_t pid, void (*visit)(pid_t thread, void *data), void *data);

/* Whether the process has a PID namespace other than the runner's, as in the sandbox. */
bool process_tree_is_apart(pid_t pid);

uint64_t process_tree_memory(void); /* the descendants' resident bytes, added up */
void process_tree_kill(void);       /* returns when no descendant is left */

#endif
