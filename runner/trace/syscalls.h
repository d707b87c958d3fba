/* What a stopped system call says about the build's inputs and outputs. The runner has one thread.
 */
#ifndef RUNNER_TRACE_SYSCALLS_H
#define RUNNER_TRACE_SYSCALLS_H

#include "runner/trace/syscall_table.h"
#include "runner/trace/trace.h"

void syscalls_observe(struct trace *trace, const struct syscall *call);

#endif
