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
    return unlink(path) == 0 || fail_errno(error, "remove %s", path);
}

int bind_socket(const char *path, ino_t *inode, struct error *error)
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

bool bind_check_length(const char *path, struct error *error)
{
    const size_t longest = sizeof((struct sockaddr_un){0}.sun_path) - 1;
    return strlen(path) <= longest ||
           fail(error, ERR_INVALID, "a socket's path has at most %zu bytes, but %s has %zu",
                longest, path, strlen(path));
}
