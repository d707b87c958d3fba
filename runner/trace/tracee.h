/* Reading a stopped process's memory, and resolving paths as that process would. Where reading is
 * forbidden, the trace is marked as uncached. A process that has died, or a bad address, just gives
 * false. */
#ifndef RUNNER_TRACE_TRACEE_H
#define RUNNER_TRACE_TRACEE_H

#include "runner/trace/trace.h"

#include <sys/types.h>

/* Whether memory can be read without ptrace. `child` must not have called execve() yet. */
bool tracee_is_readable(pid_t child);

bool tracee_read(struct trace *trace, pid_t pid, uint64_t address, void *out, size_t size);
bool tracee_string(struct trace *trace, pid_t pid, uint64_t address, char *path); /* PATH_MAX */

/* Observes `name`, which is relative to the process's descriptor `folder`, or AT_FDCWD. */
void tracee_observe(struct trace *trace, pid_t pid, int folder, const char *name, unsigned uses);

/* Observes the file that the process has open as `fd`, under each name by which the build has used
 * it. A pipe, a socket and a file without a name are left out. */
void tracee_observe_descriptor(struct trace *trace, pid_t pid, int fd, unsigned uses);

/* Whether the name of the process's program is in a list for matches_any(). */
bool tracee_runs(pid_t pid, const char *const *programs);

#endif
