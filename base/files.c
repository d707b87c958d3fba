#include "base/files.h"

#include "base/staged_file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK = 32 * 1024
};

bool read_all(int fd, size_t limit, struct buf *out, struct error *error)
{
    for (size_t start = out->size; out->size - start <= limit;) {
        char *end = buf_reserve(out, BLOCK);
        if (!end)
            return fail_memory(error);
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, end, out->room - out->size - 1));
        if (got < 0)
            return fail_errno(error, "read");
        if (got == 0)
            return true;
        buf_commit(out, got);
    }
    return fail(error, ERR_LIMIT, "larger than the limit of %zu bytes", limit);
}

bool read_file(const char *path, size_t limit, struct buf *out, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "%s", path);
    bool ok = read_all(fd, limit, out, error);
    if (!ok)
        error_prefix(error, "%s", path);
    close(fd);
    return ok;
}

bool write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (put < 0)
            return false;
        done += put;
    }
    return true;
}

/* copy_file_range() fails between filesystems, as from a memfd to a disk, and sendfile() fails on a
 * filesystem that cannot splice. Either call would need this loop as its fallback. */
bool copy_bytes(int from, int to)
{
    if (ioctl(to, FICLONE, from) == 0)
        return true;
    char block[BLOCK];
    for (off_t offset = 0;;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(from, block, sizeof block, offset));
        if (got <= 0)
            return got == 0;
        if (!write_all(to, block, got))
            return false;
        offset += got;
    }
}

static bool put_file(const char *path, mode_t mode, int from, const void *data, size_t size,
                     struct error *error)
{
    struct staged_file file;
    if (!staged_file_open(&file, path, mode))
        return fail_errno(error, "create %s", path);
    bool written = from >= 0 ? copy_bytes(from, file.fd) : write_all(file.fd, data, size);
    if (written && staged_file_commit(&file))
        return true;
    staged_file_discard(&file);
    return fail_errno(error, "write %s", path);
}

bool write_file(const char *path, const void *data, size_t size, mode_t mode, struct error *error)
{
    return put_file(path, mode, -1, data, size, error);
}

bool copy_file(int from, const char *path, mode_t mode, struct error *error)
{
    return put_file(path, mode, from, NULL, 0, error);
}

int memory_file(const char *name, const void *data, size_t size, struct error *error)
{
    char label[200];
    snprintf(label, sizeof label, "%s", name);
    int fd = memfd_create(label, MFD_CLOEXEC);
    if (fd >= 0 && write_all(fd, data, size) && lseek(fd, 0, SEEK_SET) == 0)
        return fd;
    error_set_errno(error, "keep %s in memory", name);
    close_fd(&fd);
    return -1;
}

bool make_folders(const char *path, mode_t mode, struct error *error)
{
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return true;
    char part[PATH_MAX];
    if (errno != ENOENT || !*path || !path_format(part, "%s/", path))
        return fail_errno(error, "create folder %s", path);
    for (char *slash = strchr(part + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(part, mode) && errno != EEXIST)
            return fail_errno(error, "create folder %s", part);
        *slash = '/';
    }
    return true;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path) && errno != ENOENT ? -1 : 0;
}

bool remove_tree(const char *path, struct error *error)
{
    if (nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
        return fail_errno(error, "remove %s", path);
    return true;
}

bool path_format(char *path, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int size = vsnprintf(path, PATH_MAX, format, args);
    va_end(args);
    if (size >= PATH_MAX)
        errno = ENAMETOOLONG;
    return size >= 0 && size < PATH_MAX;
}

char *path_with_real_folder(struct arena *arena, const char *path)
{
    char folder[PATH_MAX];
    const char *name = path_name(path);
    if (!realpath(arena_strndup(arena, path, name - path), folder))
        return arena_strdup(arena, path);
    return arena_printf(arena, "%s/%s", folder, name);
}

void close_fd(int *fd)
{
    int cause = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = cause;
}

DIR *open_folder(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        close_fd(&fd);
    return folder;
}
