#include "client/lib/transport/connect.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/user_namespace.h"
#include "client/lib/transport/silence.h"
#include "client/lib/transport/start.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAUSE_MS = 5,
    START_AGAIN_MS = 200,
    START_MS = 15000
};

static bool find_on_demand(struct daemon_address *address, struct error *error)
{
    struct cache_folders folders;
    if (!user_cache_folders(&folders, error))
        return false;
    path_format(address->cache_dir, "%s", folders.named);
    if (strcmp(folders.named, folders.working) != 0)
        path_format(address->node_folder, "%s", folders.working);
    if (!path_format(address->socket, "%s/private/socket", folders.working))
        return fail_errno(error, "%s", folders.working);
    return true;
}

bool connect_find_address(const char *chosen, struct daemon_address *address, struct error *error)
{
    address->cache_dir[0] = '\0';
    address->node_folder[0] = '\0';
    if (!chosen)
        chosen = getenv("KERNCACHE_SOCKET");
    if (!chosen || !*chosen)
        chosen = access(SYSTEM_SOCKET, F_OK) == 0 ? SYSTEM_SOCKET : NULL;
    if (chosen) {
        if (!path_format(address->socket, "%s", chosen))
            return fail_errno(error, "the socket's path");
        return true;
    }
    const char *runtime = getenv("XDG_RUNTIME_DIR"), *folder = getenv("KERNCACHE_DIR");
    if (runtime && *runtime == '/' && !(folder && *folder)) { /* the systemd user unit's socket */
        bool fits = path_format(address->socket, "%s/kerncache/socket", runtime);
        if (fits && !access(address->socket, F_OK))
            return true;
    }
    return find_on_demand(address, error);
}

bool connect_pause(struct deadline deadline, struct error *error)
{
    if (now_ms() >= deadline.at)
        return fail(error, ERR_TIMEOUT, "timed out");
    struct error waited;
    deadline_wait((struct deadline){.at = now_ms() + PAUSE_MS, .cancel = deadline.cancel}, -1, 0,
                  &waited);
    if (waited.code != ERR_TIMEOUT)
        return fail(error, waited.code, "%s", waited.message);
    return true;
}

/* Whoever can write to the socket's folder could replace the socket anyway. */
static bool owns_folder(uid_t daemon, const char *path, mode_t forbidden)
{
    char folder[PATH_MAX];
    struct stat status;
    if (!path_format(folder, "%.*s.", (int)(path_name(path) - path), path))
        return false;
    if (stat(folder, &status))
        return false;
    return status.st_uid == daemon && !(status.st_mode & forbidden);
}

/* A socket that is itself a mount point was chosen by whoever set up the container. */
static bool is_mounted(const char *path)
{
    struct statx status;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, 0, &status))
        return false;
    return status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

static bool is_trusted(int fd, const struct daemon_address *address, struct error *error)
{
    const char *path = address->socket;
    struct ucred daemon;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &daemon, &(socklen_t){sizeof daemon}))
        return fail_errno(error, "identify the daemon");
    /* Once a node folder is cleared away, any user can make one of that name. */
    if (*address->node_folder && daemon.uid != geteuid())
        return fail(error, ERR_DAEMON, "the daemon on %s is not trusted: its user, %u, is not you",
                    path, daemon.uid);
    /* In a user namespace, one uid stands for every user outside it, so that uid identifies no one.
     */
    bool unmapped = daemon.uid == USUAL_UNMAPPED_UID && daemon.uid == unmapped_uid();
    if ((!unmapped && daemon.uid == geteuid()) || daemon.uid == 0 ||
        owns_folder(daemon.uid, path, unmapped ? S_IWOTH | S_IWGRP : S_IWOTH) || is_mounted(path))
        return true;
    return fail(error, ERR_DAEMON,
                "the daemon on %s is not trusted: its user, %u, is not you, root, "
                "or the owner of a folder that others cannot write to",
                path, daemon.uid);
}

static struct connection *connect_to(const struct daemon_address *address, struct deadline deadline,
                                     struct error *error)
{
    struct connection *connection = connection_new(NULL, error);
    if (!connection)
        return NULL;
    bool ok = silence_connect(connection, address->socket, deadline, error);
    if (!ok && error->code == ERR_SYSTEM) {
        error->code = ERR_DAEMON;
        error_prefix(error, "no daemon");
    }
    Wire__Hello hello = hello_message();
    if (ok)
        ok = is_trusted(connection->channel.fd, address, error);
    if (ok)
        ok = channel_queue(&connection->channel, &hello.base, NULL, error);
    if (ok)
        return connection;
    connection_free(connection);
    return NULL;
}

struct connection *connect_daemon(const struct daemon_address *address, bool may_start,
                                  struct deadline deadline, struct error *error)
{
    /* Another client's daemon may have the folder but no socket yet, or be exiting. */
    for (int64_t first = now_ms(), started = 0;;) {
        struct connection *connection = connect_to(address, deadline, error);
        if (connection)
            connection->on_demand = *address->cache_dir;
        if (connection || !may_start || !*address->cache_dir ||
            (error->system != ENOENT && error->system != ECONNREFUSED))
            return connection;
        if (now_ms() - first > START_MS) {
            error_prefix(error,
                         "a daemon has %s, but not on its usual socket; set KERNCACHE_SOCKET",
                         address->cache_dir);
            return NULL;
        }
        if (!started || now_ms() - started > START_AGAIN_MS) {
            if (!start_daemon(address->cache_dir, address->node_folder, deadline, error))
                return NULL;
            started = now_ms();
        } else if (!connect_pause(deadline, error)) {
            return NULL;
        }
    }
}
