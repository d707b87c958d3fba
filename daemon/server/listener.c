#include "daemon/server/listener.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "daemon/access/policy.h"
#include "daemon/core/log.h"
#include "daemon/core/service.h"
#include "daemon/core/settings.h"
#include "daemon/server/bind.h"
#include "daemon/server/session.h"
#include "daemon/server/tenants.h"
#include "daemon/store/cache_dir.h"

#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>
#include <uv.h>

enum {
    ACCEPTS_AT_ONCE = 16
};

struct listener {
    uv_poll_t poll;
    uv_fs_t check;
    int fd;
    ino_t inode; /* of the file that we bound */
    bool inherited, wanted, checking, closed;
    char path[PATH_MAX], tenant[LONGEST_TENANT + 1];
    struct listener *next;
};

static struct listener *listeners;

/* Closed for a moment, to accept a client and tell it that descriptors ran out. */
static int spare = -1;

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
        session_open(fd, listener->tenant);
    }
}

/* With `fd` as -1, it binds the path. */
static bool add_listener(const char *tenant, const char *path, int fd, struct error *error)
{
    struct listener *listener = calloc(1, sizeof *listener);
    if (!listener)
        return fail_memory(error);
    listener->inherited = fd >= 0;
    listener->fd = fd >= 0 ? fd : bind_socket(path, &listener->inode, error);
    if (listener->fd < 0) {
        free(listener);
        return false;
    }
    if (uv_poll_init(uv_default_loop(), &listener->poll, listener->fd)) {
        close_fd(&listener->fd);
        free(listener);
        return fail_memory(error);
    }
    path_format(listener->path, "%s", path);
    snprintf(listener->tenant, sizeof listener->tenant, "%s", tenant);
    listener->poll.data = listener->check.data = listener;
    uv_poll_start(&listener->poll, UV_READABLE, on_connection);
    LL_APPEND(listeners, listener);
    return true;
}

static bool add_inherited(const struct inherited *socket, struct error *error)
{
    struct {
        struct sockaddr_un address;
        char end;
    } own = {0};
    getsockname(socket->fd, (struct sockaddr *)&own, &(socklen_t){sizeof own.address});
    const char *tenant = tenant_of_socket(socket->name, error);
    if (!tenant)
        return false;
    return add_listener(tenant, own.address.sun_path, socket->fd, error);
}

bool listener_is_named_in(const struct settings *given)
{
    return *given->socket || given->listeners.count;
}

bool listener_is_private(void)
{
    static bool public; /* for good: a reload does not move the main socket */
    public |= listener_is_named_in(settings) || service_sockets()->name;
    return !public;
}

static bool add_main_listener(struct error *error)
{
    if (!*settings->socket)
        return add_listener("", cache_dir_path("private/socket").text, -1, error);
    if (!bind_check_length(settings->socket, error))
        return false;
    return add_listener("", settings->socket, -1, error);
}

bool listener_open_all(struct error *error)
{
    spare = open("/", O_PATH | O_CLOEXEC);
    for (const struct inherited *socket = service_sockets(); socket->name; socket++)
        if (!add_inherited(socket, error))
            return false;
    if (!listeners && !add_main_listener(error))
        return false;
    return listener_configure(error);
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

static void remove_listener(struct listener *listener)
{
    struct stat status;
    if (!listener->inherited && !stat(listener->path, &status) && status.st_ino == listener->inode)
        unlink(listener->path);
    close_listener(listener);
}

void listener_close_all(void)
{
    while (listeners)
        remove_listener(listeners);
}

static struct listener *find_listener(const char *tenant, const char *path)
{
    struct listener *listener = listeners;
    while (listener && (strcmp(listener->tenant, tenant) || strcmp(listener->path, path)))
        listener = listener->next;
    return listener;
}

bool listener_configure(struct error *error)
{
    const struct strings *items = &settings->listeners;
    char tenant[PATH_MAX];
    struct listener *listener, *next;
    LL_FOREACH (listeners, listener)
        listener->wanted = listener->inherited || !*listener->tenant;
    for (size_t i = 0; i < items->count; i++) {
        const char *path = tenant_of_item(items->items[i], tenant, error);
        if (!path)
            return fail_within(error, "listeners");
        listener = find_listener(tenant, path);
        if (listener)
            listener->wanted = true;
    }
    LL_FOREACH_SAFE (listeners, listener, next)
        if (!listener->wanted)
            remove_listener(listener);
    for (size_t i = 0; i < items->count; i++) {
        const char *path = tenant_of_item(items->items[i], tenant, error);
        assert(path); /* the first pass has checked every item */
        if (find_listener(tenant, path))
            continue;
        if (!add_listener(tenant, path, -1, error))
            return fail_within(error, "listeners");
    }
    return true;
}

static void bind_again(struct listener *listener)
{
    /* The store makes its own folders again, with the right modes, so wait until it has. */
    if (path_below(listener->path, cache_dir_root()) &&
        access(cache_dir_path("private").text, F_OK))
        return;
    struct error ignored; /* the next tick tries again */
    if (!add_listener(listener->tenant, listener->path, -1, &ignored))
        return;
    log_warning("%s was removed; listening there again", listener->path);
    close_listener(listener);
}

static void on_checked(uv_fs_t *check)
{
    struct listener *listener = check->data;
    bool gone = check->result == UV_ENOENT;
    uv_fs_req_cleanup(check);
    listener->checking = false;
    if (listener->closed)
        free(listener);
    else if (gone && !uv_is_closing((uv_handle_t *)&listener->poll))
        bind_again(listener);
}

void listener_tick(void)
{
    for (struct listener *listener = listeners; listener; listener = listener->next) {
        if (!uv_is_active((uv_handle_t *)&listener->poll))
            uv_poll_start(&listener->poll, UV_READABLE, on_connection);
        if (!listener->checking && !listener->inherited)
            listener->checking =
                !uv_fs_stat(uv_default_loop(), &listener->check, listener->path, on_checked);
    }
}
