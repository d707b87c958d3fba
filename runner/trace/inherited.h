/* The descriptors that a command in the foreground inherits from its caller, as after `3<file`. No
 * traced call opened them, so a build that uses one is not stored. One that is merely left open, as
 * many build tools leave theirs, does no harm. The runner has one thread. */
#ifndef RUNNER_TRACE_INHERITED_H
#define RUNNER_TRACE_INHERITED_H

#include "runner/trace/trace.h"

#include <sys/types.h>

/* Fills `trace->inherited`. `makeflags`, which may be NULL, names the pipe of make's job server,
 * which decides only how many jobs run at once. */
void inherited_find(struct trace *trace, const char *makeflags);

/* The thread `pid` uses its descriptor `fd`. */
void inherited_observe(struct trace *trace, pid_t pid, int fd);

#endif
