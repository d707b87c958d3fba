#include "base/shared_folder/objects.h"

#include "base/files.h"
#include "base/shared_folder/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Whoever may write to the folder can plant a link or a FIFO in it. */
#define GUARDED (O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

enum {
    /* Each mark is a write on the file server, which a thousand readers need not all make. */
    MARK_INTERVAL_S = 600
};

struct location {
    struct object_file file;
    struct stat root;
    int shard; /* -1 if there is none yet */
};

/* Not every filesystem hands a group down, and one without the setgid bit does not. */
static void adopt_group(int fd, const struct stat *root)
{
    struct stat status;
    if (fstat(fd, &status) || status.st_gid == root->st_gid)
        return;
    if (fchown(fd, (uid_t)-1, root->st_gid))
        return; /* the writer is no member of the group */
}

/* The sticky bit is left out: it would keep one user from replacing another's remote index. */
static bool open_shard(int root, bool create, struct location *at, struct error *error)
{
    const char *name = at->file.shard;
    at->shard = openat(root, name, O_RDONLY | O_DIRECTORY | GUARDED);
    if (at->shard < 0 && errno == ENOENT) {
        if (!create)
            return true;
        if (mkdirat(root, name, at->root.st_mode & ACCESSPERMS) && errno != EEXIST)
            return fail_errno(error, "create the subfolder %s", name);
        at->shard = openat(root, name, O_RDONLY | O_DIRECTORY | GUARDED);
        adopt_group(at->shard, &at->root);
    }
    if (at->shard < 0)
        return fail_errno(error, "open the subfolder %s", name);
    return true;
}

/* Both folders are opened for reading, and anew each time. That makes NFS ask the server about
 * them, and so forget that a name was missing a moment ago. */
static bool locate(const struct shared_object *object, bool create, struct location *at,
                   struct error *error)
{
    if (!object_file_of(object->name, &at->file))
        return fail(error, ERR_INVALID, "'%s' is no name of an object", object->name);
    int root = open(object->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok;
    if (root < 0 || fstat(root, &at->root))
        ok = fail_errno(error, "open the folder");
    else
        ok = open_shard(root, create, at, error);
    close_fd(&root);
    return ok;
}

static bool read_range(int fd, off_t offset, size_t size, struct buf *content, struct error *error)
{
    while (size) {
        char *end = buf_reserve(content, size);
        if (!end)
            return fail_memory(error);
        ssize_t got = pread(fd, end, size, offset);
        if (got < 0)
            return fail_errno(error, "read a file");
        if (!got)
            break;
        buf_commit(content, got);
        offset += got;
        size -= got;
    }
    return true;
}

static bool read_opened(int fd, const struct object_file *file, size_t piece_size,
                        struct buf *content, bool *found, struct error *error)
{
    struct stat status;
    if (fstat(fd, &status))
        return fail_errno(error, "read a file");
    off_t offset = (off_t)file->piece * (off_t)piece_size;
    off_t left = status.st_size - offset;
    bool too_long = left > (off_t)piece_size;
    *found = S_ISREG(status.st_mode) && (file->joined ? left > 0 : !too_long);
    if (!*found)
        return true;
    if (status.st_mtime < time(NULL) - MARK_INTERVAL_S)
        futimens(fd, NULL); /* fails for a user who may only read */
    return read_range(fd, offset, too_long ? piece_size : (size_t)left, content, error);
}

/* What cannot be an object, or is closed to us, counts as missing: the next upload replaces it. */
bool shared_object_read(const struct shared_object *object, struct buf *content, bool *found,
                        struct error *error)
{
    struct location at;
    *found = false;
    if (!locate(object, false, &at, error))
        return false;
    if (at.shard < 0)
        return true;
    int fd = openat(at.shard, at.file.name, O_RDONLY | GUARDED);
    bool ok = true;
    if (fd >= 0)
        ok = read_opened(fd, &at.file, object->piece_size, content, found, error);
    else if (errno != ENOENT && errno != ELOOP && errno != EACCES && errno != ENXIO)
        ok = fail_errno(error, "open a file");
    close_fd(&fd);
    close_fd(&at.shard);
    return ok;
}

static int create_part(const struct location *at, const char *part, struct error *error)
{
    int flags = O_WRONLY | O_CREAT | O_EXCL | GUARDED;
    mode_t mode = at->root.st_mode & DEFFILEMODE;
    int fd = openat(at->shard, part, flags, mode);
    if (fd < 0 && errno == EEXIST) { /* from an attempt that was cut short */
        unlinkat(at->shard, part, 0);
        fd = openat(at->shard, part, flags, mode);
    }
    if (fd < 0)
        error_set_errno(error, "create a file in the subfolder %s", at->file.shard);
    else
        adopt_group(fd, &at->root);
    return fd;
}

static int reopen_part(const struct location *at, const char *part, off_t offset,
                       struct error *error)
{
    int fd = openat(at->shard, part, O_WRONLY | GUARDED);
    if (fd < 0 && errno != ENOENT) {
        error_set_errno(error, "open a file");
        return -1;
    }
    if (fd < 0 || lseek(fd, 0, SEEK_END) < offset || lseek(fd, offset, SEEK_SET) < 0) {
        error_set(error, ERR_MISS, "the first pieces of an upload have gone");
        close_fd(&fd);
    }
    return fd;
}

/* Nothing is synced. close() sends the data to an NFS server and reports its errors, and readers
 * verify all that they take. */
static bool write_part(const struct location *at, const char *part, off_t offset,
                       const struct buf *content, struct error *error)
{
    int fd = offset ? reopen_part(at, part, offset, error) : create_part(at, part, error);
    if (fd < 0)
        return false;
    if (!write_all(fd, content->data, content->size)) {
        close_fd(&fd);
        return fail_errno(error, "write a file");
    }
    if (close(fd))
        return fail_errno(error, "write a file");
    return true;
}

bool shared_object_write(const struct shared_object *object, const struct buf *content,
                         uint64_t writer, bool more, struct error *error)
{
    struct location at;
    if (!locate(object, true, &at, error))
        return false;
    char part[PATH_MAX];
    path_format(part, "%s.%016" PRIx64 PART_SUFFIX, at.file.name, writer);
    off_t offset = (off_t)at.file.piece * (off_t)object->piece_size;
    bool ok = write_part(&at, part, offset, content, error);
    if (ok && !more && renameat(at.shard, part, at.shard, at.file.name))
        ok = fail_errno(error, "rename a file in the subfolder %s", at.file.shard);
    if (!ok)
        unlinkat(at.shard, part, 0);
    close_fd(&at.shard);
    return ok;
}

bool shared_object_delete(const struct shared_object *object, struct error *error)
{
    struct location at;
    if (!locate(object, false, &at, error))
        return false;
    bool ok = true;
    if (at.shard >= 0 && unlinkat(at.shard, at.file.name, 0) && errno != ENOENT)
        ok = fail_errno(error, "delete a file in the subfolder %s", at.file.shard);
    close_fd(&at.shard);
    return ok;
}
