#include "daemon/server/bind.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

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
    if (unlink(path))
        return fail_errno(error, "remove %s", path);
    return true;
}

/* False with errno. */
static bool listen_at(int fd, const struct sockaddr_un *address, const char *path, ino_t *inode)
{
    struct stat status;
    if (bind(fd, (const struct sockaddr *)address, sizeof *address))
        return false;
    if (listen(fd, SOMAXCONN))
        return false;
    if (chmod(path, 0666))
        return false;
    if (stat(path, &status))
        return false;
    *inode = status.st_ino;
    return true;
}

int bind_socket(const char *path, ino_t *inode, struct error *error)
{
    char parent[PATH_MAX];
    struct sockaddr_un address;
    int folder, fd = -1;
    path_format(parent, "%.*s", (int)(path_name(path) - path), path);
    if (!make_folders(parent, 0755, error))
        return -1;
    if (!socket_address(&address, &folder, path, error))
        return -1;
    if (clear_leftover(&address, path, error)) {
        fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        if (fd < 0 || !listen_at(fd, &address, path, inode)) {
            error_set_errno(error, "listen on %s", path);
            close_fd(&fd);
        }
    }
    close_fd(&folder);
    return fd;
}

bool bind_check_length(const char *path, struct error *error)
{
    const size_t longest = sizeof((struct sockaddr_un){0}.sun_path) - 1;
    if (strlen(path) > longest)
        return fail(error, ERR_INVALID, "a socket's path has at most %zu bytes, but %s has %zu",
                    longest, path, strlen(path));
    return true;
}
