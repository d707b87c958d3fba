/* Stops a process tree's system calls for syscalls_observe(), with seccomp user notification.
 *
 * tracer_prepare(), fork(), tracer_enter() in the child and tracer_attach() in the parent, then
 * tracer_serve() whenever `fd` is readable. If attaching fails, the child must be killed. */
#ifndef DAEMON_RUNNER_TRACER_H
#define DAEMON_RUNNER_TRACER_H

#include "daemon/runner/trace.h"
#include "proto/base/buf.h"

struct tracer {
    struct trace *trace;
    struct buf filter;
    int fd; /* -1 while not attached */
};

bool tracer_prepare(struct tracer *tracer, struct error *error);

/* `link` is each side's end of a socket pair. */
bool tracer_enter(const struct tracer *tracer, int link);
bool tracer_attach(struct tracer *tracer, int link, struct error *error);

void tracer_serve(struct tracer *tracer);
void tracer_detach(struct tracer *tracer);

#endif
