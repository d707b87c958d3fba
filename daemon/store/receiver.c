#include "daemon/store/receiver.h"

#include "base/clock.h"
#include "base/files.h"
#include "daemon/core/settings.h"
#include "daemon/store/cache_dir.h"
#include "proto/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>
#include <uv.h>

enum {
    MOST_FOR_ONE_USER = 128,
    RELAYED_BYTES = 16 * 1024, /* few enough to arrive in one piece */
    COPY_BLOCK = 64 * 1024,
    PROGRESS_MS = 200,
    CLIENT_FD = 0,
    DAEMON_FD = 1
};

/* ---- The receiver's process. As the child of a fork() among threads, it allocates nothing. ----
 *
 * Each message on a placeholder is a struct error. ERR_NONE comes with the copy, or alone as a sign
 * of progress. */

struct copying {
    struct path folder;
    uint64_t room; /* what is left of max-output-size */
    unsigned stall_seconds;
};

static const struct error no_error;

static void tell(int placeholder, const struct error *message, int copy)
{
    struct descriptors attached = {.fds = {copy}, .count = copy >= 0};
    if (socket_send(placeholder, message, sizeof *message, &attached, 0) < 0)
        _exit(0); /* the daemon has no use for the outputs */
}

/* AT_STATX_DONT_SYNC keeps FUSE and NFS from asking their servers. */
static bool is_safe(int fd, dev_t cache_device)
{
    struct statx status;
    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status))
        return false;
    bool in_memory = fcntl(fd, F_GET_SEALS) >= 0;
    bool beside_cache = makedev(status.stx_dev_major, status.stx_dev_minor) == cache_device;
    return S_ISREG(status.stx_mode) && (in_memory || beside_cache);
}

static bool fail_too_large(struct error *error)
{
    return fail(error, ERR_LIMIT, "it takes the outputs past max-output-size");
}

static bool copy_content(struct copying *copying, int from, int to, int placeholder,
                         struct error *error)
{
    static char block[COPY_BLOCK];
    int64_t told_at = now_ms();
    for (off_t offset = 0;;) {
        ssize_t got = pread(from, block, sizeof block, offset);
        if (got < 0)
            return fail_errno(error, "read");
        if (!got)
            return true;
        if ((uint64_t)got > copying->room)
            return fail_too_large(error);
        if (!write_all(to, block, got))
            return fail_errno(error, "write");
        copying->room -= got;
        offset += got;
        if (now_ms() - told_at > PROGRESS_MS) {
            told_at = now_ms();
            alarm(copying->stall_seconds);
            tell(placeholder, &no_error, -1);
        }
    }
}

static bool send_copy(struct copying *copying, int from, int placeholder, struct error *error)
{
    struct stat status;
    char path[PATH_MAX];
    alarm(copying->stall_seconds);
    if (fstat(from, &status))
        return fail_errno(error, "stat");
    if (!S_ISREG(status.st_mode))
        return fail(error, ERR_INVALID, "it is not a regular file");
    if ((uint64_t)status.st_size > copying->room)
        return fail_too_large(error);
    path_format(path, "%s/copy-XXXXXX", copying->folder.text);
    int to = mkstemp(path);
    if (to < 0)
        return fail_errno(error, "write");
    unlink(path);
    bool ok = copy_content(copying, from, to, placeholder, error);
    if (ok)
        tell(placeholder, &no_error, to);
    close(to);
    return ok;
}

static dev_t prepare_folder(const char *folder)
{
    struct stat status;
    struct error ignored; /* send_copy() reports a folder that is missing */
    make_folders(folder, 0700, &ignored);
    return stat(folder, &status) ? 0 : status.st_dev;
}

static void receive_and_copy(struct copying *copying)
{
    static char bytes[RELAYED_BYTES];
    struct descriptors received, passed;
    int placeholders[MAX_OUTPUTS];
    dev_t cache_device = prepare_folder(copying->folder.text);
    ssize_t size = socket_receive(CLIENT_FD, bytes, sizeof bytes, &received);
    close(CLIENT_FD);
    if (size <= 0)
        return;
    passed = received;
    for (size_t i = 0; i < received.count; i++) {
        int ends[2] = {received.fds[i], -1};
        if (!is_safe(received.fds[i], cache_device) && socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
            return;
        passed.fds[i] = ends[0];
        placeholders[i] = ends[1];
    }
    if (socket_send(DAEMON_FD, bytes, size, &passed, 0) != size)
        return;
    for (size_t i = 0; i < received.count; i++)
        if (placeholders[i] >= 0)
            close(passed.fds[i]);
    for (size_t i = 0; i < received.count; i++) {
        struct error error = {0};
        if (placeholders[i] >= 0 && !send_copy(copying, received.fds[i], placeholders[i], &error)) {
            tell(placeholders[i], &error, -1);
            return;
        }
    }
}

/* SIGALRM ends a receiver that hangs, as far as the kernel lets any signal do so. */
static _Noreturn void run_receiver(int client, int daemon, struct copying *copying)
{
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    alarm(copying->stall_seconds);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "kerncache-recv");
    dup2(client, CLIENT_FD);
    dup2(daemon, DAEMON_FD);
    closefrom(DAEMON_FD + 1);
    receive_and_copy(copying);
    _exit(0);
}

/* ---- The daemon's side ---- */

struct receiver {
    pid_t pid;
    uint64_t user;
    struct receiver *next;
};

static struct receiver *receivers;
static uv_signal_t child_ended;

static void reap(uv_signal_t *handle, int number)
{
    (void)handle, (void)number;
    for (struct receiver **link = &receivers; *link;) {
        struct receiver *receiver = *link;
        if (waitpid(receiver->pid, NULL, WNOHANG)) {
            *link = receiver->next;
            free(receiver);
        } else {
            link = &receiver->next;
        }
    }
}

static bool has_room_for(uint64_t user)
{
    size_t count = 0;
    for (const struct receiver *receiver = receivers; receiver; receiver = receiver->next)
        count += receiver->user == user;
    return count < MOST_FOR_ONE_USER;
}

static pid_t fork_receiver(int client, int daemon)
{
    struct copying copying = {.folder = cache_dir_path("tmp"),
                              .room = or_unlimited(settings->max_output_size),
                              .stall_seconds = settings->stall_timeout / 1000 + 2};
    if (!child_ended.loop) {
        uv_signal_init(uv_default_loop(), &child_ended);
        uv_signal_start(&child_ended, reap, SIGCHLD);
        uv_unref((uv_handle_t *)&child_ended);
    }
    pid_t pid = fork();
    if (!pid)
        run_receiver(client, daemon, &copying);
    return pid;
}

int receiver_start(int client, uint64_t user, struct error *error)
{
    int ends[2] = {-1, -1};
    if (!has_room_for(user)) {
        error_set(error, ERR_LIMIT, "%d results of this user are being read; a mount may hang",
                  MOST_FOR_ONE_USER);
        return -1;
    }
    struct receiver *receiver = malloc(sizeof *receiver);
    if (!receiver)
        goto failed;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        goto failed;
    *receiver = (struct receiver){.pid = fork_receiver(client, ends[1]), .user = user};
    if (receiver->pid < 0)
        goto failed;
    LL_PREPEND(receivers, receiver);
    close_fd(&ends[1]);
    return ends[0];
failed:
    error_set_errno(error, "receive descriptors");
    close_fd(&ends[0]);
    close_fd(&ends[1]);
    free(receiver);
    return -1;
}

bool receiver_await_copy(int *fd, uint64_t stall_ms, struct error *error)
{
    struct stat status;
    if (fstat(*fd, &status) || !S_ISSOCK(status.st_mode))
        return true;
    struct descriptors copy = {0};
    while (!copy.count) {
        struct deadline deadline = {.at = now_ms() + (int64_t)stall_ms, .cancel = -1};
        if (!deadline_wait(deadline, *fd, POLLIN, error))
            return fail(error, ERR_SYSTEM, "its filesystem did not answer within stall-timeout");
        ssize_t size = socket_receive(*fd, error, sizeof *error, &copy);
        if (size < 0)
            return fail_errno(error, "receive its copy");
        if (size != sizeof *error)
            return fail(error, ERR_SYSTEM, "the process that copied it was killed");
        if (error->code)
            return false;
    }
    close_fd(fd);
    *fd = copy.fds[0];
    return true;
}
