/* The tracer for where seccomp user notification is missing or taken: gVisor, Linux before 5.5,
 * and containers that have a listener of their own. */
#include "runner/trace/tracer.h"

#include "base/files.h"
#include "runner/process/filter.h"
#include "runner/trace/registers.h"
#include "runner/trace/syscall_filter.h"
#include "runner/trace/syscalls.h"

#include <errno.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SYSCALL_STOP = SIGTRAP | 0x80,
    OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
              PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL
};

static bool enter(const struct tracer *tracer, int socket_fd)
{
    /* An outer filter's listener outranks SECCOMP_RET_TRACE, and would hide calls from ptrace. */
    bool filtered = false;
    if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) == 0)
        filtered = filter_install(&tracer->filter);
    return write_all(socket_fd, &filtered, sizeof filtered);
}

static bool attach(struct tracer *tracer, pid_t child, int socket_fd, struct error *error)
{
    bool filtered;
    if (read(socket_fd, &filtered, sizeof filtered) != sizeof filtered)
        return fail(error, ERR_SYSTEM, "ptrace: the child was killed");
    tracer->every_call = !filtered;
    long options = OPTIONS | (filtered ? PTRACE_O_TRACESECCOMP : 0);
    if (ptrace(PTRACE_SEIZE, child, 0L, options))
        return fail_errno(error, "ptrace");
    if (!filtered && ptrace(PTRACE_INTERRUPT, child, 0L, 0L))
        return fail_errno(error, "ptrace");
    return true;
}

static void observe(struct tracer *tracer, pid_t pid)
{
    struct stopped_call stopped;
    if (!registers_read(pid, &stopped)) {
        if (errno != ESRCH)
            trace_mark_uncached(tracer->trace, REASON_NO_TRACING, "ptrace: %s", strerror(errno));
        return;
    }
    const struct syscall *call = &stopped.call;
    if (!tracer->every_call || !call->arch ||
        (stopped.entering && syscall_filter_stops(&tracer->filter, call)))
        syscalls_observe(tracer->trace, call);
}

static void resume(struct tracer *tracer, pid_t pid, int status)
{
    long signal = WSTOPSIG(status), event = status >> 16;
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) { /* job control: stopped until SIGCONT */
        ptrace(PTRACE_LISTEN, pid, 0L, 0L);
        return;
    }
    struct stopped_call stopped;
    if (event == PTRACE_EVENT_SECCOMP || signal == SYSCALL_STOP)
        observe(tracer, pid);
    else if (!event && registers_read(pid, &stopped))
        tracer_hide_ignored_signal(tracer, &stopped, (int)signal);
    ptrace(tracer->every_call ? PTRACE_SYSCALL : PTRACE_CONT, pid, 0L,
           event || signal == SYSCALL_STOP ? 0L : signal);
}

const struct tracer_kind tracer_ptrace = {.name = "ptrace",
                                          .action = SCMP_ACT_TRACE(0),
                                          .enter = enter,
                                          .attach = attach,
                                          .resume = resume};
