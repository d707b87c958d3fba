#include "runner/trace/registers.h"

#include "base/text.h"

#include <elf.h>
#include <errno.h>
#include <seccomp.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

bool registers_read(pid_t thread, struct stopped_call *stopped)
{
    struct user_regs_struct registers = {0};
    struct iovec vector = {.iov_base = &registers, .iov_len = sizeof registers};
    if (ptrace(PTRACE_GETREGSET, thread, (long)NT_PRSTATUS, &vector))
        return false;
    struct syscall *call = &stopped->call;
    call->pid = thread;
    call->arch = vector.iov_len == sizeof registers ? seccomp_arch_native() : 0;
#if defined(__x86_64__)
    uint64_t args[] = {registers.rdi, registers.rsi, registers.rdx,
                       registers.r10, registers.r8,  registers.r9};
    memcpy(call->args, args, sizeof call->args);
    call->number = (int)registers.orig_rax;
    call->address = registers.rip;
    stopped->result = (long)registers.rax;
    stopped->entering = stopped->result == -ENOSYS;
#elif defined(__aarch64__)
    memcpy(call->args, registers.regs, sizeof call->args);
    call->number = (int)registers.regs[8];
    call->address = registers.pc;
    stopped->result = (long)registers.regs[0];
    stopped->entering = registers.regs[7] == 0;
#else
#error "kerncache runs on x86-64 and aarch64"
#endif
    return true;
}

bool registers_set_result(pid_t thread, long result)
{
#if defined(__x86_64__)
    return !ptrace(PTRACE_POKEUSER, thread, offsetof(struct user_regs_struct, rax), result);
#else
    (void)thread, (void)result;
    return false;
#endif
}

bool registers_hide_ignored_signal(const struct stopped_call *stopped)
{
    static const char *const waits[] = {"epoll_wait", "epoll_pwait*", "rt_sigtimedwait", NULL};
    const char *name = stopped->call.arch ? syscall_name(stopped->call.number) : NULL;
    if (stopped->result == -EINTR && name && matches_any(name, waits))
        return registers_set_result(stopped->call.pid, RESTART_UNLESS_HANDLED);
    return true;
}
