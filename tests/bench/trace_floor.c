/* The floor of a traced build: `trace_floor COMMAND...` stops each call of the command that names a
 * file, as the runner does, and lets it go on without a look. Needs Linux 6.6. */
#include <err.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <seccomp.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

static int listener;
static sem_t listening;

/* This thread is older than the filter, which therefore does not stop it. */
static void *serve(void *unused)
{
    sem_wait(&listening);
    for (;;) {
        struct seccomp_notif notice = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice))
            continue;
        struct seccomp_notif_resp reply = {.id = notice.id,
                                           .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
    }
    return unused;
}

int main(int argc, char **argv)
{
    static const char *const calls[] = {"readlink", "readlinkat", "openat", "newfstatat",
                                        "access",   "faccessat",  "execve"};
    pthread_t server;
    if (argc < 2 || sem_init(&listening, 0, 0) || pthread_create(&server, NULL, serve, NULL))
        errx(2, "usage: trace_floor COMMAND...");
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        seccomp_rule_add(filter, SCMP_ACT_NOTIFY, seccomp_syscall_resolve_name(calls[i]), 0);
    if (seccomp_load(filter))
        errx(1, "the filter was refused");
    listener = seccomp_notify_fd(filter);
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP))
        err(1, "set the listener's flags");
    sem_post(&listening);
    if (!fork()) {
        execvp(argv[1], argv + 1);
        err(127, "%s", argv[1]);
    }
    int status;
    return wait(&status) < 0 || status != 0;
}
