/* The tracer for where seccomp user notification is missing or taken: gVisor, Linux before 5.5,
 * and containers that have a listener of their own. */
#include "runner/trace/tracer.h"

#include "base/files.h"
#include "runner/process/filter.h"
#include "runner/trace/syscall_filter.h"
#include "runner/trace/syscalls.h"

#include <elf.h>
#include <errno.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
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

/* Returns whether the stop is at the entry of the call. PTRACE_GET_SYSCALL_INFO is too new to rely
 * on. */
static bool decode(const struct user_regs_struct *registers, struct syscall *call)
{
#if defined(__x86_64__)
    uint64_t args[] = {registers->rdi, registers->rsi, registers->rdx,
                       registers->r10, registers->r8,  registers->r9};
    memcpy(call->args, args, sizeof call->args);
    call->number = (int)registers->orig_rax;
    call->address = registers->rip;
    return (long)registers->rax == -ENOSYS;
#elif defined(__aarch64__)
    memcpy(call->args, registers->regs, sizeof call->args);
    call->number = (int)registers->regs[8];
    call->address = registers->pc;
    return registers->regs[7] == 0;
#else
#error "kerncache runs on x86-64 and aarch64"
#endif
}

static void observe(struct tracer *tracer, pid_t pid)
{
    struct user_regs_struct registers = {0};
    struct iovec vector = {.iov_base = &registers, .iov_len = sizeof registers};
    if (ptrace(PTRACE_GETREGSET, pid, (long)NT_PRSTATUS, &vector)) {
        if (errno != ESRCH)
            trace_mark_uncached(tracer->trace, REASON_NO_TRACING, "ptrace: %s", strerror(errno));
        return;
    }
    struct syscall call = {.pid = pid,
                           .arch = vector.iov_len == sizeof registers ? seccomp_arch_native() : 0};
    bool entering = decode(&registers, &call);
    if (!tracer->every_call || !call.arch ||
        (entering && syscall_filter_stops(&tracer->filter, &call)))
        syscalls_observe(tracer->trace, &call);
}

void tracer_resume(struct tracer *tracer, pid_t pid, int status)
{
    long signal = WSTOPSIG(status), event = status >> 16;
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) { /* job control: stopped until SIGCONT */
        ptrace(PTRACE_LISTEN, pid, 0L, 0L);
        return;
    }
    if (event == PTRACE_EVENT_SECCOMP || signal == SYSCALL_STOP)
        observe(tracer, pid);
    ptrace(tracer->every_call ? PTRACE_SYSCALL : PTRACE_CONT, pid, 0L,
           event || signal == SYSCALL_STOP ? 0L : signal);
}

const struct tracer_kind tracer_ptrace = {
    .name = "ptrace", .action = SCMP_ACT_TRACE(0), .enter = enter, .attach = attach};
