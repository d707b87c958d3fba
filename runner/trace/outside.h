/* The system calls by which a build reaches something other than files: servers, other processes,
 * devices and the host. The runner has one thread. */
#ifndef RUNNER_TRACE_OUTSIDE_H
#define RUNNER_TRACE_OUTSIDE_H

#include "runner/trace/syscall_table.h"
#include "runner/trace/trace.h"

/* The filter has stopped `call`, so its arguments are not among those that are plainly harmless. */
void outside_observe(struct trace *trace, const struct syscall_rule *rule,
                     const struct syscall *call);

#endif
