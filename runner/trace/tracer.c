#include "runner/trace/tracer.h"

#include "base/files.h"
#include "runner/process/process_tree.h"
#include "runner/trace/registers.h"
#include "runner/trace/signal_guard.h"
#include "runner/trace/syscall_filter.h"

#include <assert.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/ptrace.h>

const struct tracer_kind *const *tracer_kinds(struct error *error)
{
#if defined(__x86_64__)
    static const struct tracer_kind *const all[] = {&tracer_seccomp, &tracer_ptrace, NULL};
#else /* signal_guard.c cannot restart a call here */
    static const struct tracer_kind *const all[] = {&tracer_ptrace, &tracer_seccomp, NULL};
#endif
    static const struct tracer_kind *chosen[2];
    const char *name = getenv("KERNCACHE_TRACER");
    if (!name || !*name || !strcasecmp(name, "auto"))
        return all;
    for (size_t i = 0; all[i]; i++) {
        if (!strcasecmp(name, all[i]->name)) {
            chosen[0] = all[i];
            return chosen;
        }
    }
    error_set(error, ERR_INVALID, "KERNCACHE_TRACER is '%s', not auto, seccomp or ptrace", name);
    return NULL;
}

bool tracer_prepare(struct tracer *tracer, struct error *error)
{
    assert(tracer->kind && tracer->fd < 0);
    if (!syscall_filter_make(tracer->trace, tracer->kind->action, &tracer->filter, error))
        return fail_within(error, "%s is not available", tracer->kind->name);
    return true;
}

bool tracer_enter(const struct tracer *tracer, int socket_fd)
{
    return tracer->kind->enter(tracer, socket_fd);
}

bool tracer_attach(struct tracer *tracer, pid_t child, int socket_fd, struct error *error)
{
    return tracer->kind->attach(tracer, child, socket_fd, error);
}

void tracer_resume(struct tracer *tracer, pid_t pid, int status)
{
    if (tracer->kind)
        tracer->kind->resume(tracer, pid, status);
    else /* the command has called PTRACE_TRACEME, which makes the runner its tracer */
        ptrace(PTRACE_DETACH, pid, 0L, 0L);
}

void tracer_forget(struct tracer *tracer, pid_t pid)
{
    if (tracer->kind && tracer->kind->forget)
        tracer->kind->forget(tracer, pid);
}

void tracer_detach(struct tracer *tracer)
{
    signal_guard_end(tracer);
    close_fd(&tracer->fd);
    buf_free(&tracer->filter);
}

void tracer_hide_ignored_signal(struct tracer *tracer, const struct stopped_call *stopped,
                                int signal)
{
    if (registers_hide_ignored_signal(stopped) || process_tree_handles(stopped->call.pid, signal))
        return;
    trace_mark_uncached(tracer->trace, REASON_NO_TRACING,
                        "a signal without a handler made %s fail under ptrace",
                        syscall_name(stopped->call.number));
}
