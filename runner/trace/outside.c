#include "runner/trace/outside.h"

#include "base/text.h"
#include "runner/process/process_tree.h"
#include "runner/trace/accounts.h"
#include "runner/trace/processes.h"
#include "runner/trace/special.h"
#include "runner/trace/tracee.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A local stream reaches nothing until connect() or bind(). Any other socket can send to an address
 * that no traced call names. */
static void observe_socket(struct trace *trace, const struct syscall *call)
{
    int family = (int)call->args[0], type = (int)call->args[1] & ~(SOCK_CLOEXEC | SOCK_NONBLOCK);
    bool stream = family == AF_UNIX && (type == SOCK_STREAM || type == SOCK_SEQPACKET);
    if (family == AF_INET && type == SOCK_DGRAM && special_may_list_interfaces(trace))
        return;
    if (family == AF_INET || family == AF_INET6)
        trace_mark_uncached(trace, REASON_CONNECTION, "the build opened a network socket");
    else if (!stream && !trace->native_gpu)
        trace_mark_uncached(trace, REASON_CONNECTION,
                            "the build opened a socket of family %d and type %d", family, type);
}

static void observe_connect(struct trace *trace, const struct syscall *call)
{
    struct {
        struct sockaddr_un address;
        char end;
    } to = {0};
    size_t size = call->args[2] < sizeof to.address ? call->args[2] : sizeof to.address;
    if (!tracee_read(trace, call->pid, call->args[1], &to.address, size))
        return;
    const char *path = to.address.sun_family == AF_UNIX ? to.address.sun_path : "";
    if (ends_with(path, "/nscd/socket")) /* glibc asks nscd for the user's name */
        return;
    if (accounts_is_look_up(call->pid, path))
        return;
    if (*path == '/' && file_stat(AT_FDCWD, path, 0).type == FILE_TYPE_ABSENT)
        tracee_observe(trace, call->pid, AT_FDCWD, path, USE_PROBE);
    else
        trace_mark_uncached(trace, REASON_CONNECTION, "the build connected to %s",
                            *path ? path : "a server");
}

/* `target` is a process or a thread, as the caller numbers them. */
static void observe_target(struct trace *trace, const struct syscall *call, pid_t target)
{
    if (!processes_include(trace, call->pid, target))
        trace_refuse_call(trace, REASON_SIDE_EFFECT, "reached a process outside the build");
}

/* A group counts as its leader. -1, for every process, counts as process 1. */
static void observe_kill(struct trace *trace, const struct syscall *call)
{
    pid_t target = (pid_t)call->args[0];
    if (!target)
        target = getpgid(call->pid);
    observe_target(trace, call, target < 0 ? (pid_t)(0U - (unsigned)target) : target);
}

static void observe_priority(struct trace *trace, const struct syscall_rule *rule,
                             const struct syscall *call)
{
    if ((int)call->args[0] != rule->of_process)
        trace_refuse_call(trace, REASON_SIDE_EFFECT, "reached a process outside the build");
    else if ((pid_t)call->args[1])
        observe_target(trace, call, (pid_t)call->args[1]);
}

/* posix_spawn() sets the ids that the process has already, when make asks it to. */
static void observe_ids(struct trace *trace, const struct syscall_rule *rule,
                        const struct syscall *call, uint32_t own)
{
    for (int i = 0; i < rule->ids; i++)
        if ((uint32_t)call->args[i] != own && (uint32_t)call->args[i] != UINT32_MAX)
            trace_refuse_call(trace, REASON_NO_TRACING, "changes which files it may use");
}

static void observe_clone(struct trace *trace, uint64_t flags)
{
    if (flags & REFUSED_CLONE_FLAGS)
        trace_refuse_call(trace, REASON_NO_TRACING, "left the runner's namespaces or its tracer");
}

/* Whether the process is uname(1), and prints more than the key's architecture implies. */
static bool prints_system(pid_t pid)
{
    static const char *const same_everywhere[] = {"-m", "-s", "-p", "-i", "-o", "-sm", "-ms", NULL};
    struct buf words = {0};
    bool prints = !process_tree_read_arguments(pid, &words);
    for (size_t at = strlen(buf_text(&words)) + 1; at < words.size;
         at += strlen(words.data + at) + 1)
        prints |= !matches_any(words.data + at, same_everywhere);
    buf_free(&words);
    return prints;
}

/* Within a compiler, only a program whose job it is passes the answer on. Older loaders ask in
 * every process. */
static void observe_uname(struct trace *trace, pid_t pid)
{
    if (tracee_runs(pid, (const char *const[]){"uname", NULL}))
        trace->asked_system |= prints_system(pid);
    else if (trace->opaque)
        trace->asked_system |= !accounts_is_shell(pid);
    else
        trace->asked_system |= tracee_runs(pid, (const char *const[]){"hostname", NULL});
}

void outside_observe(struct trace *trace, const struct syscall_rule *rule,
                     const struct syscall *call)
{
    uint64_t flags;
    switch (rule->meaning) {
    case CALL_REFUSED:
        trace_refuse_call(trace, rule->reason, rule->why);
        break;
    case CALL_IOCTL:
        if (_IOC_TYPE(call->args[1]) == SOCK_IOC_TYPE && special_may_list_interfaces(trace))
            break;
        trace_mark_uncached(trace, REASON_SPECIAL_FILE,
                            "the build called ioctl() with the request %#x",
                            (unsigned)call->args[1]);
        break;
    case CALL_SOCKET:
        observe_socket(trace, call);
        break;
    case CALL_CONNECT:
        observe_connect(trace, call);
        break;
    case CALL_PROCESS:
        observe_target(trace, call, (pid_t)call->args[0]);
        break;
    case CALL_KILL:
        observe_kill(trace, call);
        break;
    case CALL_PRIORITY:
        observe_priority(trace, rule, call);
        break;
    case CALL_SET_USER:
        observe_ids(trace, rule, call, geteuid());
        break;
    case CALL_SET_GROUP:
        observe_ids(trace, rule, call, getegid());
        break;
    case CALL_CLONE:
        observe_clone(trace, call->args[0]);
        break;
    case CALL_CLONE3: /* struct clone_args starts with the flags */
        if (tracee_read(trace, call->pid, call->args[0], &flags, sizeof flags))
            observe_clone(trace, flags);
        break;
    case CALL_PRCTL:
    case CALL_SECCOMP:
        trace_refuse_call(trace, REASON_NO_TRACING, "can hide system calls behind a filter");
        break;
    case CALL_PTRACE:
        trace_refuse_call(trace, REASON_NO_TRACING, "can rewrite system calls");
        break;
    case CALL_UNAME:
        observe_uname(trace, call->pid);
        break;
    case CALL_USER_ID: /* the filter stops these only for an opaque command */
        trace->asked_user |= !accounts_is_shell(call->pid);
        break;
    case CALL_EXIT:
        processes_note_exit(trace, call->pid);
        break;
    default:
        break;
    }
}
