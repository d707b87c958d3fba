#include "base/staged_file.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

/* mkstemp() would ignore the umask, which a library cannot read without changing it. */
bool staged_file_open(struct staged_file *file, const char *path, mode_t mode)
{
    static atomic_uint serial;
    file->path = path;
    file->fd = -1;
    if (path_format(file->temporary, "%.*s.kerncache-%x-%jx-%x", (int)(path_name(path) - path),
                    path, getpid(), (uintmax_t)clock_ns(CLOCK_REALTIME), serial++))
        file->fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file->fd < 0)
        file->temporary[0] = '\0';
    return file->fd >= 0;
}

bool staged_file_close(struct staged_file *file)
{
    int fd = file->fd;
    file->fd = -1;
    return fd < 0 || close(fd) == 0;
}

bool staged_file_commit(struct staged_file *file)
{
    if (!staged_file_close(file))
        return false;
    if (rename(file->temporary, file->path))
        return false;
    file->temporary[0] = '\0';
    return true;
}

bool staged_file_commit_unflushed(struct staged_file *file)
{
    if (!staged_file_close(file))
        return false;
    if (renameat2(AT_FDCWD, file->temporary, AT_FDCWD, file->path, RENAME_EXCHANGE))
        return staged_file_commit(file);
    if (unlink(file->temporary)) /* which is the old file after the exchange */
        return false;
    file->temporary[0] = '\0';
    return true;
}

void staged_file_discard(struct staged_file *file)
{
    int cause = errno;
    close_fd(&file->fd);
    if (*file->temporary)
        unlink(file->temporary);
    file->temporary[0] = '\0';
    errno = cause;
}
