#include "runner/trace/signal_guard.h"

#include "base/files.h"
#include "runner/process/process_tree.h"
#include "runner/trace/registers.h"
#include "runner/trace/syscall_filter.h"
#include "runner/trace/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OPTIONS = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
              PTRACE_O_EXITKILL
};

struct guarded_thread {
    pid_t id;
    struct syscall last; /* the last call that the runner let into the kernel */
    bool leaving;        /* the build wants to trace the thread itself: detach at the next stop */
    uint64_t held_call;  /* the notification of the ptrace() that waits for that, or 0 */
    UT_hash_handle hh;
};

static struct guarded_thread *find(const struct tracer *tracer, pid_t id)
{
    struct guarded_thread *thread;
    HASH_FIND_INT(tracer->guarded, &id, thread);
    return thread;
}

static struct guarded_thread *find_or_add(struct tracer *tracer, pid_t id)
{
    struct guarded_thread *thread = find(tracer, id);
    if (thread)
        return thread;
    thread = arena_alloc(tracer->trace->arena, sizeof *thread);
    if (!thread)
        return NULL;
    thread->id = id;
    HASH_ADD_INT(tracer->guarded, id, thread);
    tracer->trace->arena->failed |= !thread->hh.tbl;
    return thread;
}

uint64_t signal_guard_forget(struct tracer *tracer, pid_t id)
{
    struct guarded_thread *thread = find(tracer, id);
    if (!thread)
        return 0;
    HASH_DEL(tracer->guarded, thread);
    return thread->held_call;
}

static void guard_thread(pid_t id, void *data)
{
    struct tracer *tracer = data;
    if (find(tracer, id))
        return;
    bool attached = ptrace(PTRACE_SEIZE, id, 0L, (long)OPTIONS) == 0;
    int cause = errno;
    if (attached || process_tree_tracer_of(id) == getpid())
        find_or_add(tracer, id);
    else if (process_tree_is_running(id))
        trace_mark_uncached(tracer->trace, REASON_NO_TRACING,
                            "a signal handler may have made a traced call fail: ptrace: %s",
                            strerror(cause));
}

/* All threads share a handler, and one that is not yet guarded may start another. */
static void guard_process(struct tracer *tracer, pid_t pid)
{
    unsigned before;
    do {
        before = HASH_COUNT(tracer->guarded);
        process_tree_each_thread(pid, guard_thread, tracer);
    } while (HASH_COUNT(tracer->guarded) != before);
}

/* Many programs, such as grep, handle these. A thread that causes one is in no system call, so they
 * need a guard only when another thread sends them. */
static bool is_fault(uint64_t signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGABRT || signal == SIGTRAP;
}

static void observe_sent_signal(struct tracer *tracer, const struct syscall *call)
{
    bool to_thread = call->number == SYS_tgkill;
    pid_t target = (pid_t)call->args[to_thread];
    if (is_fault(call->args[to_thread + 1]) && target != call->pid && process_tree_contains(target))
        guard_process(tracer, target);
}

static void observe_sigaction(struct tracer *tracer, const struct syscall *call)
{
    struct {
        uint64_t handler, flags;
    } action; /* the start of the kernel's struct sigaction */
    if (!tracee_read(tracer->trace, call->pid, call->args[1], &action, sizeof action))
        return;
    if (action.handler > (uintptr_t)SIG_IGN && !(action.flags & SA_RESTART))
        guard_process(tracer, call->pid);
}

/* A thread can have one tracer, so the runner gives way to strace, gdb and LeakSanitizer. */
static enum guard_answer observe_ptrace(struct tracer *tracer, const struct syscall *call,
                                        uint64_t id)
{
    uint64_t request = call->args[0];
    if (request != PTRACE_TRACEME && request != PTRACE_ATTACH && request != PTRACE_SEIZE)
        return GUARD_CONTINUE;
    pid_t target = request == PTRACE_TRACEME ? call->pid : (pid_t)call->args[1];
    if (process_tree_tracer_of(target) != getpid())
        return GUARD_CONTINUE;
    struct guarded_thread *thread = find_or_add(tracer, target);
    if (!thread || ptrace(PTRACE_INTERRUPT, target, 0L, 0L))
        return GUARD_CONTINUE;
    thread->leaving = true;
    if (target == call->pid)
        return GUARD_REPEAT;
    if (thread->held_call) /* another tracer was first */
        return GUARD_CONTINUE;
    thread->held_call = id;
    return GUARD_HOLD;
}

enum guard_answer signal_guard_observe(struct tracer *tracer, const struct syscall *call,
                                       uint64_t id)
{
    struct guarded_thread *thread = find(tracer, call->pid);
    if (thread)
        thread->last = *call;
    const struct syscall_rule *rule = syscall_rule(call->number);
    if (!rule || call->arch != seccomp_arch_native())
        return GUARD_CONTINUE;
    if (rule->meaning == CALL_PTRACE)
        return observe_ptrace(tracer, call, id);
    if (rule->meaning == CALL_SIGACTION && !thread && !is_fault(call->args[0]))
        observe_sigaction(tracer, call);
    if (call->number == SYS_kill || call->number == SYS_tgkill)
        observe_sent_signal(tracer, call);
    return GUARD_CONTINUE;
}

/* The type of `name` below the thread's descriptor `fd`, or of the descriptor if `name` is "". */
static mode_t type_of(pid_t thread, int fd, const char *name)
{
    char path[PATH_MAX];
    if (*name == '/')
        path_format(path, "%s", name);
    else if (fd == AT_FDCWD)
        path_format(path, "%d/cwd/%s", thread, name);
    else
        path_format(path, "%d/fd/%d%s%s", thread, fd, *name ? "/" : "", name);
    struct stat status;
    return fstatat(process_tree_proc_fd(), path, &status, 0) ? 0 : status.st_mode & S_IFMT;
}

static bool opens_fifo(struct trace *trace, const struct syscall_rule *rule,
                       const struct syscall *call)
{
    bool at = rule->names == BY_FOLDER_AND_PATH;
    char name[PATH_MAX];
    if (!tracee_string(trace, call->pid, call->args[at], name))
        return false;
    return type_of(call->pid, at ? (int)call->args[0] : AT_FDCWD, name) == S_IFIFO;
}

/* Whether the call can wait inside the kernel, where a signal interrupts it without tracing too. */
static bool can_wait(struct trace *trace, const struct syscall *call)
{
    const struct syscall_rule *rule = syscall_rule(call->number);
    if (!rule)
        return true;
    if (rule->meaning == CALL_OPEN || rule->meaning == CALL_OPEN_HOW || rule->uses == USE_CREATE)
        return opens_fifo(trace, rule, call);
    if (rule->meaning == CALL_FLOCK)
        return !(call->args[1] & LOCK_NB);
    if (rule->meaning == CALL_FCNTL)
        return (int)call->args[1] == F_SETLKW || (int)call->args[1] == F_OFD_SETLKW;
    if (!rule->waits || !rule->descriptors)
        return rule->waits;
    for (unsigned index = 0; rule->descriptors >> index; index++)
        if (rule->descriptors & ARGUMENT(index) &&
            type_of(call->pid, (int)call->args[index], "") != S_IFREG)
            return true;
    return false;
}

static bool is_same_call(const struct syscall *a, const struct syscall *b)
{
    return a->number == b->number && !memcmp(a->args, b->args, sizeof a->args);
}

/* A signal is about to be delivered to the thread. */
static void protect_call(struct tracer *tracer, const struct guarded_thread *thread, int signal)
{
    struct stopped_call stopped;
    if (!registers_read(thread->id, &stopped))
        return;
    tracer_hide_ignored_signal(tracer, &stopped, signal);
    const struct syscall *call = &stopped.call;
#if defined(__x86_64__) /* elsewhere the registers do not tell whether a call was interrupted */
    if (call->number < 0 || stopped.result != RESTART_IF_SA_RESTART)
        return;
#endif
    if (!call->arch || !syscall_filter_stops(&tracer->filter, call))
        return;
    if (is_same_call(call, &thread->last) && can_wait(tracer->trace, call))
        return;
    if (!registers_set_result(thread->id, RESTART_ALWAYS))
        trace_mark_uncached(tracer->trace, REASON_NO_TRACING,
                            "a signal may have made a traced call fail");
}

uint64_t signal_guard_resume(struct tracer *tracer, pid_t id, int status)
{
    long event = status >> 16, signal = event ? 0 : WSTOPSIG(status);
    struct guarded_thread *thread = find_or_add(tracer, id); /* a new child starts with a stop */
    if (thread && signal)
        protect_call(tracer, thread, (int)signal);
    if (event == PTRACE_EVENT_EXEC) {
        unsigned long former_id; /* a thread that calls execve() takes its process's id */
        if (!ptrace(PTRACE_GETEVENTMSG, id, 0L, &former_id) && (pid_t)former_id != id)
            signal_guard_forget(tracer, (pid_t)former_id);
    }
    if (event == PTRACE_EVENT_EXEC || (thread && thread->leaving)) {
        ptrace(PTRACE_DETACH, id, 0L, signal);
        return signal_guard_forget(tracer, id);
    }
    if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP)
        ptrace(PTRACE_LISTEN, id, 0L, 0L); /* job control: stopped until SIGCONT */
    else
        ptrace(PTRACE_CONT, id, 0L, signal);
    return 0;
}

void signal_guard_end(struct tracer *tracer)
{
    HASH_CLEAR(hh, tracer->guarded);
}
