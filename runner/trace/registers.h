/* The system call in the registers of a thread that ptrace has stopped. The runner has one thread.
 */
#ifndef RUNNER_TRACE_REGISTERS_H
#define RUNNER_TRACE_REGISTERS_H

#include "runner/trace/syscall_table.h"

/* The kernel's own results for a call that a signal interrupts. No program sees them. */
enum {
    RESTART_IF_SA_RESTART = -512,  /* ERESTARTSYS */
    RESTART_ALWAYS = -513,         /* ERESTARTNOINTR */
    RESTART_UNLESS_HANDLED = -514, /* ERESTARTNOHAND */
};

struct stopped_call {
    struct syscall call; /* `arch` is 0 for a program of another architecture */
    bool entering;       /* at a stop for a system call: the call has not run yet */
    long result;
};

/* False with errno. PTRACE_GET_SYSCALL_INFO is too new to rely on. */
bool registers_read(pid_t thread, struct stopped_call *stopped);

/* At a stop for a signal, replaces the result of the interrupted call. False on aarch64, whose
 * kernel has by then decided whether to restart the call. */
bool registers_set_result(pid_t thread, long result);

/* At a stop for a signal. Under ptrace even an ignored signal wakes a thread, and makes
 * epoll_wait() and sigtimedwait() fail with EINTR. This restarts them, unless a handler runs.
 * False if such a call stays failed, as on aarch64, which has lost its first argument by now. */
bool registers_hide_ignored_signal(const struct stopped_call *stopped);

#endif
