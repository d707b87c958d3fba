/* Stops a process tree's system calls for syscalls_observe().
 *
 * tracer_prepare(), fork(), tracer_enter() in the child and tracer_attach() in the parent. Then
 * tracer_serve() whenever `fd` is readable, and tracer_resume() whenever wait() reports a stop.
 * If attaching fails, the child must be killed. */
#ifndef RUNNER_TRACE_TRACER_H
#define RUNNER_TRACE_TRACER_H

#include "base/buf.h"
#include "runner/trace/trace.h"

#include <sys/types.h>

struct tracer {
    const struct tracer_kind *kind; /* NULL for a command that is not traced */
    struct trace *trace;
    struct buf filter;
    int fd;                         /* -1 while there is nothing to poll */
    struct guarded_thread *guarded; /* see signal_guard.h */
    bool every_call; /* no filter selects the traced calls, so ptrace stops at every call */
};

struct tracer_kind {
    const char *name;
    uint32_t action; /* of the seccomp filter */
    /* `socket_fd` is each side's end of a socket pair. */
    bool (*enter)(const struct tracer *tracer, int socket_fd);
    bool (*attach)(struct tracer *tracer, pid_t child, int socket_fd, struct error *error);
    void (*resume)(struct tracer *tracer, pid_t pid, int status);
    void (*forget)(struct tracer *tracer, pid_t pid); /* may be NULL */
};

extern const struct tracer_kind tracer_seccomp, tracer_ptrace;

/* The kinds to try, the fastest first and NULL last. $KERNCACHE_TRACER narrows them to one. */
const struct tracer_kind *const *tracer_kinds(struct error *error);

bool tracer_prepare(struct tracer *tracer, struct error *error);
bool tracer_enter(const struct tracer *tracer, int socket_fd);
bool tracer_attach(struct tracer *tracer, pid_t child, int socket_fd, struct error *error);
void tracer_serve(struct tracer *tracer);
void tracer_resume(struct tracer *tracer, pid_t pid, int status);
void tracer_forget(struct tracer *tracer, pid_t pid); /* when wait() reports an end */
void tracer_detach(struct tracer *tracer);

/* For the kinds, when ptrace has stopped a thread for `signal`: see registers.h. */
struct stopped_call;
void tracer_hide_ignored_signal(struct tracer *tracer, const struct stopped_call *stopped,
                                int signal);

#endif
