/* The build's processes, as their calls to execve() and exit_group() show them. A process that has
 * ended without exit_group() has died of a signal. The runner has one thread. */
#ifndef RUNNER_TRACE_PROCESSES_H
#define RUNNER_TRACE_PROCESSES_H

#include "runner/trace/trace.h"

#include <sys/types.h>

void processes_note_exec(struct trace *trace, pid_t thread);
void processes_note_exit(struct trace *trace, pid_t thread);

/* Whether `target`, as the thread `caller` numbers it, is or was a part of the build. */
bool processes_include(const struct trace *trace, pid_t caller, pid_t target);

/* Whether a program of the build is still running. */
bool processes_any_running(const struct trace *trace);

/* Whether a program of the build has died of a signal. */
bool processes_any_signalled(const struct trace *trace);

#endif
