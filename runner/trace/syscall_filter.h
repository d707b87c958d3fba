/* The seccomp program that lets the table's harmless calls pass, and stops every other call. The
 * runner has one thread. */
#ifndef RUNNER_TRACE_SYSCALL_FILTER_H
#define RUNNER_TRACE_SYSCALL_FILTER_H

#include "base/buf.h"
#include "runner/trace/syscall_table.h"
#include "runner/trace/trace.h"

/* Appends a program that takes `action` on each call that syscalls_observe() must see. */
bool syscall_filter_make(const struct trace *trace, uint32_t action, struct buf *program,
                         struct error *error);

/* Whether `program` would stop the call. For a tracer that could not install the program. */
bool syscall_filter_stops(const struct buf *program, const struct syscall *call);

#endif
