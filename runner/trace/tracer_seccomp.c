/* The usual tracer: seccomp user notification. */
#include "runner/trace/tracer.h"

#include "base/files.h"
#include "proto/channel.h"
#include "runner/trace/registers.h"
#include "runner/trace/signal_guard.h"
#include "runner/trace/syscalls.h"
#include "runner/trace/tracee.h"

#include <assert.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV /* Linux 5.19 */
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS /* Linux 6.6 */
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

static const struct deadline no_deadline = {.at = INT64_MAX, .cancel = -1};

static int install(const struct tracer *tracer, unsigned flags)
{
    struct sock_fprog program = {.len = tracer->filter.size / sizeof(struct sock_filter),
                                 .filter = (struct sock_filter *)tracer->filter.data};
    /* SPEC_ALLOW: up to Linux 5.15, a filter otherwise turns on a costly Spectre mitigation. */
    flags |= SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

/* Returns the listener's descriptor, or -1 with errno. */
static int open_listener(const struct tracer *tracer)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        return -1;
    int fd = install(tracer, SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
    if (fd < 0 && errno == EINVAL)
        fd = install(tracer, 0);
    return fd;
}

static bool enter(const struct tracer *tracer, int socket_fd)
{
    struct descriptors listener = {.fds = {open_listener(tracer)}, .count = 1};
    struct channel channel = {.fd = socket_fd};
    struct error error;
    if (listener.fds[0] >= 0) {
        Wire__Files files = WIRE__FILES__INIT;
        return channel_send(&channel, &files.base, &listener, no_deadline, &error);
    }
    error_set_errno(&error, "seccomp user notification");
    Wire__Error message = error_message(&error);
    channel_send(&channel, &message.base, NULL, no_deadline, &error);
    return false;
}

static bool continue_call(int fd, uint64_t id)
{
    struct seccomp_notif_resp reply = {.id = id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    return ioctl(fd, SECCOMP_IOCTL_NOTIF_SEND, &reply) == 0;
}

static bool attach(struct tracer *tracer, pid_t child, int socket_fd, struct error *error)
{
    struct channel channel = {.fd = socket_fd};
    struct descriptors listener = {.fds = {-1}};
    Wire__Frame *frame = channel_receive(&channel, tracer->trace->arena, no_deadline, error);
    bool ok = false;
    if (frame && frame->body_case == WIRE__FRAME__BODY_ERROR)
        ok = fail_as_told(error, frame->error);
    else if (frame)
        ok = channel_take_descriptors(&channel, 1, &listener, error);
    buf_free(&channel.in);
    if (!ok)
        return false;
    tracer->fd = listener.fds[0];
    /* No call has the id 0. So the reply gets ENOENT, or EINVAL if the kernel lacks
     * SECCOMP_USER_NOTIF_FLAG_CONTINUE. */
    if (!continue_call(tracer->fd, 0) && errno == EINVAL) {
        close_fd(&tracer->fd);
        return fail(error, ERR_SYSTEM, "seccomp user notification needs Linux 5.5");
    }
    if (!tracee_is_readable(child)) {
        error_set_errno(error, "process_vm_readv");
        close_fd(&tracer->fd);
        return false;
    }
    /* The traced process and the runner wake each other on the same CPU, which halves a traced
     * build's time. */
    ioctl(tracer->fd, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    return true;
}

void tracer_serve(struct tracer *tracer)
{
    assert(tracer->kind == &tracer_seccomp);
    struct seccomp_notif notice = {0};
    if (ioctl(tracer->fd, SECCOMP_IOCTL_NOTIF_RECV, &notice))
        return; /* a signal interrupted the call, which will be made again */
    struct syscall call = {.pid = (pid_t)notice.pid,
                           .arch = notice.data.arch,
                           .number = notice.data.nr,
                           .address = notice.data.instruction_pointer};
    memcpy(call.args, notice.data.args, sizeof call.args);
    syscalls_observe(tracer->trace, &call);
    /* If the calling process has died and its pid was reused, the path came from another process.
     * That can only add a row that is true all the same, so SECCOMP_IOCTL_NOTIF_ID_VALID is not
     * worth its cost. */
    enum guard_answer answer = signal_guard_observe(tracer, &call, notice.id);
    struct seccomp_notif_resp repeat = {.id = notice.id, .error = RESTART_ALWAYS};
    if (answer == GUARD_CONTINUE)
        continue_call(tracer->fd, notice.id);
    else if (answer == GUARD_REPEAT)
        ioctl(tracer->fd, SECCOMP_IOCTL_NOTIF_SEND, &repeat);
}

static void resume(struct tracer *tracer, pid_t pid, int status)
{
    uint64_t held_call = signal_guard_resume(tracer, pid, status);
    if (held_call)
        continue_call(tracer->fd, held_call);
}

static void forget(struct tracer *tracer, pid_t pid)
{
    uint64_t held_call = signal_guard_forget(tracer, pid);
    if (held_call)
        continue_call(tracer->fd, held_call);
}

const struct tracer_kind tracer_seccomp = {.name = "seccomp",
                                           .action = SECCOMP_RET_USER_NOTIF,
                                           .enter = enter,
                                           .attach = attach,
                                           .resume = resume,
                                           .forget = forget};
