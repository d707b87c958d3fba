#include "daemon/server/listener.h"

#include "daemon/config/settings.h"
#include "daemon/daemon.h"
#include "daemon/log.h"
#include "daemon/server/session.h"
#include "daemon/store/home.h"
#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/layout.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

enum {
    ACCEPTS_AT_ONCE = 16
};

struct listener {
    uv_poll_t poll;
    uv_fs_t check;
    int fd;
    ino_t inode; /* of the file that we bound */
    bool checking, closed;
    char path[PATH_MAX];
    struct listener *next;
};

static struct listener *listeners;
static int spare = -1; /* given up to accept a client and tell it that descriptors ran out */

const char *listener_path(void)
{
    return listeners ? listeners->path : "";
}

static void turn_away(struct listener *listener)
{
    struct error error;
    error_set_errno(&error, "the daemon cannot accept a connection");
    log_warning("%s", error.message);
    close_fd(&spare);
    int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd >= 0)
        session_turn_away(fd, &error);
    else if (errno != EAGAIN)
        uv_poll_stop(&listener->poll); /* until the next tick, rather than spin */
    spare = open("/", O_PATH | O_CLOEXEC);
}

static void on_connection(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct listener *listener = poll->data;
    for (int count = 0; count < ACCEPTS_AT_ONCE; count++) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0) {
            if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED)
                turn_away(listener);
            return;
        }
        session_open(fd, "");
    }
}

/* Removes a socket that no daemon listens on any more. */
static bool clear_leftover(const struct sockaddr_un *address, const char *path, struct error *error)
{
    struct stat status;
    if (lstat(path, &status))
        return true;
    if (!S_ISSOCK(status.st_mode))
        return fail(error, ERR_INVALID, "%s exists, and is no socket", path);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool dead =
        connect(probe, (const struct sockaddr *)address, sizeof *address) && errno == ECONNREFUSED;
    close_fd(&probe);
    if (!dead)
        return fail(error, ERR_BUSY, "another daemon listens on %s", path);
    return unlink(path) == 0 || fail_errno(error, "remove %s", path);
}

static int bind_socket(const char *path, ino_t *inode, struct error *error)
{
    char parent[PATH_MAX];
    struct sockaddr_un address;
    struct stat status;
    int folder, fd = -1;
    path_format(parent, "%.*s", (int)(path_name(path) - path), path);
    if (!make_folders(parent, 0755, error) || !socket_address(&address, &folder, path, error))
        return -1;
    if (clear_leftover(&address, path, error)) {
        fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof address) ||
            listen(fd, SOMAXCONN) || chmod(path, 0666) || stat(path, &status)) {
            error_set_errno(error, "listen on %s", path);
            close_fd(&fd);
        } else {
            *inode = status.st_ino;
        }
    }
    close_fd(&folder);
    return fd;
}

static bool add_listener(const char *path, struct error *error)
{
    struct listener *listener = calloc(1, sizeof *listener);
    if (!listener)
        return fail_memory(error);
    listener->fd = bind_socket(path, &listener->inode, error);
    if (listener->fd < 0 ||
        (uv_poll_init(uv_default_loop(), &listener->poll, listener->fd) && !fail_memory(error))) {
        close_fd(&listener->fd);
        free(listener);
        return false;
    }
    path_format(listener->path, "%s", path);
    listener->poll.data = listener->check.data = listener;
    uv_poll_start(&listener->poll, UV_READABLE, on_connection);
    LL_APPEND(listeners, listener);
    return true;
}

bool listener_open_all(struct error *error)
{
    const size_t longest = sizeof((struct sockaddr_un){0}.sun_path) - 1;
    if (strlen(settings->socket) > longest)
        return fail(error, ERR_INVALID, "a socket's path has at most %zu bytes, but %s has %zu",
                    longest, settings->socket, strlen(settings->socket));
    spare = open("/", O_PATH | O_CLOEXEC);
    return add_listener(*settings->socket ? settings->socket : home_path("private/socket").text,
                        error);
}

static void on_closed(uv_handle_t *handle)
{
    struct listener *listener = handle->data;
    close_fd(&listener->fd);
    listener->closed = true;
    if (!listener->checking)
        free(listener);
}

static void close_listener(struct listener *listener)
{
    LL_DELETE(listeners, listener);
    uv_close((uv_handle_t *)&listener->poll, on_closed);
}

void listener_close_all(void)
{
    while (listeners) {
        struct stat status;
        if (!stat(listeners->path, &status) && status.st_ino == listeners->inode)
            unlink(listeners->path);
        close_listener(listeners);
    }
}

static void on_checked(uv_fs_t *check)
{
    struct listener *listener = check->data;
    bool gone = check->result == UV_ENOENT;
    uv_fs_req_cleanup(check);
    listener->checking = false;
    struct error error;
    if (listener->closed) {
        free(listener);
    } else if (gone && !uv_is_closing((uv_handle_t *)&listener->poll) &&
               /* The store makes its own folders again, with the right modes. */
               (!path_below(listener->path, home_folder()) ||
                !access(home_path("private").text, F_OK)) &&
               add_listener(listener->path, &error)) {
        log_warning("%s was removed; listening there again", listener->path);
        close_listener(listener);
    }
}

void listener_tick(void)
{
    for (struct listener *listener = listeners; listener; listener = listener->next) {
        if (!uv_is_active((uv_handle_t *)&listener->poll))
            uv_poll_start(&listener->poll, UV_READABLE, on_connection);
        if (!listener->checking)
            listener->checking =
                !uv_fs_stat(uv_default_loop(), &listener->check, listener->path, on_checked);
    }
}
