/* Keeps signals from failing the calls that seccomp notification stops.
 *
 * A signal interrupts a call that waits for the runner. If its handler lacks SA_RESTART, as dash's
 * and Python's do, the call fails with EINTR, which stat() otherwise never does. So the runner
 * attaches to each process that installs such a handler, with ptrace and for signals only, and has
 * the kernel restart the call after the handler. Children inherit the handler and the guard;
 * execve() ends both. A build with a process that cannot be guarded is not stored.
 *
 * The runner has one thread. */
#ifndef RUNNER_TRACE_SIGNAL_GUARD_H
#define RUNNER_TRACE_SIGNAL_GUARD_H

#include "runner/trace/syscall_table.h"
#include "runner/trace/tracer.h"

enum guard_answer {
    GUARD_CONTINUE,
    GUARD_REPEAT, /* answer with RESTART_ALWAYS: the thread must stop first, and call again */
    GUARD_HOLD    /* do not answer until signal_guard_resume() or _forget() gives the id back */
};

/* Sees each stopped call. `id` is that of its notification. */
enum guard_answer signal_guard_observe(struct tracer *tracer, const struct syscall *call,
                                       uint64_t id);

/* For each stop and each end that wait() reports. `id` is the thread.
 * Both return the notification of a held call that may now
 * continue, or 0. */
uint64_t signal_guard_resume(struct tracer *tracer, pid_t id, int status);
uint64_t signal_guard_forget(struct tracer *tracer, pid_t id);

void signal_guard_end(struct tracer *tracer);

#endif
