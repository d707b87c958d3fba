#include "daemon/store/cache_dir.h"

#include "base/files.h"
#include "proto/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    ROOM_BELOW = 512 /* for the longest path inside the folder */
};

static char folder[PATH_MAX], named_folder[PATH_MAX];
static int lock = -1;

const char *cache_dir_root(void)
{
    return folder;
}

const char *cache_dir_named(void)
{
    return named_folder;
}

bool cache_dir_is_on_node(void)
{
    return strcmp(folder, named_folder) != 0;
}

/* A filesystem may map root to another user, or give every file one owner and mode. */
static bool is_like_own_file(const struct stat *status, mode_t forbidden)
{
    char path[PATH_MAX];
    path_format(path, "%s/.probe-XXXXXX", named_folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat own;
    bool known = !fstat(fd, &own);
    close(fd);
    unlink(path);
    return known && own.st_uid == status->st_uid && !(status->st_mode & forbidden & ~own.st_mode);
}

bool cache_dir_trusts(int fd, const char *path, mode_t forbidden, struct error *error)
{
    struct stat status;
    struct statvfs mount;
    if (fstat(fd, &status) || fstatvfs(fd, &mount))
        return fail_errno(error, "%s", path);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return fail(error, ERR_INVALID, "%s is not a regular file", path);
    bool owned = status.st_uid == geteuid() || status.st_uid == 0;
    bool closed = !(status.st_mode & forbidden) || mount.f_flag & ST_RDONLY;
    if ((owned && closed) || is_like_own_file(&status, forbidden))
        return true;
    if (!owned)
        return fail(error, ERR_DENIED, "%s belongs to uid %u, which is neither you nor root", path,
                    status.st_uid);
    return fail(error, ERR_DENIED, "%s is open to other users: its mode is %03o", path,
                status.st_mode & 0777);
}

struct path cache_dir_path(const char *format, ...)
{
    struct path path;
    char *end = stpcpy(stpcpy(path.text, folder), "/");
    va_list args;
    va_start(args, format);
    vsnprintf(end, path.text + PATH_MAX - end, format, args);
    va_end(args);
    return path;
}

struct path cache_dir_entry_path(const char *scope, uint64_t id)
{
    return cache_dir_path(ENTRY_FOLDER, scope, id);
}

static bool make_root(struct error *error)
{
    if (!cache_dir_is_on_node())
        return make_folders(folder, 0755, error);
    if (make_own_folder(folder, error))
        return true;
    if (error->code == ERR_DENIED) /* its clients have moved on to another name */
        error->code = ERR_BUSY;
    return false;
}

/* The lock is on the folder itself, so that emptying the folder does not drop the lock. */
static bool take_lock(struct error *error)
{
    struct stat locked, named;
    if (!fstat(lock, &locked) && !stat(folder, &named) && locked.st_ino == named.st_ino &&
        locked.st_dev == named.st_dev)
        return true;
    close_fd(&lock);
    if (!make_root(error))
        return false;
    lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    close_fd(&lock);
    if (errno == EWOULDBLOCK)
        return fail(error, ERR_BUSY, "another kerncached uses the cache folder %s", folder);
    return fail_errno(error, "lock %s", folder);
}

bool cache_dir_restore(struct error *error)
{
    if (!take_lock(error))
        return false;
    if (!make_folders(cache_dir_path("private").text, 0700, error))
        return false;
    if (!make_folders(cache_dir_path("store").text, 0711, error))
        return false;
    return make_folders(cache_dir_path("tmp").text, 0700, error);
}

bool cache_dir_tag(const char *tagged, struct error *error)
{
    static const char text[] = "Signature: 8a477f597d28d172789f06886806bc55\n"
                               "# kerncache can rebuild all of this; backups may skip it.\n";
    char path[PATH_MAX];
    path_format(path, "%s/" CACHE_TAG, tagged);
    return write_file(path, text, strlen(text), 0644, error);
}

bool cache_dir_open(const struct cache_folders *folders, struct error *error)
{
    path_format(folder, "%s", folders->working);
    path_format(named_folder, "%s", folders->named);
    if (strlen(folder) > PATH_MAX - ROOM_BELOW || strlen(named_folder) > PATH_MAX - ROOM_BELOW)
        return fail(error, ERR_INVALID, "the cache folder's path has at most %d bytes",
                    PATH_MAX - ROOM_BELOW);
    if (!take_lock(error))
        return false;
    /* A folder named by mistake must not lose its tmp/ or store/. */
    struct path tag = cache_dir_path(CACHE_TAG);
    if (access(tag.text, F_OK) && access(cache_dir_path(INDEX_FILE).text, F_OK)) {
        if (!access(cache_dir_path("tmp").text, F_OK) ||
            !access(cache_dir_path("store").text, F_OK))
            return fail(error, ERR_INVALID,
                        "%s is no cache folder, yet has tmp/ or store/; name an empty one", folder);
        if (!cache_dir_tag(folder, error))
            return false;
    }
    struct error ignored; /* the last daemon's runners may still be clearing up */
    remove_tree(cache_dir_path("tmp").text, &ignored);
    return cache_dir_restore(error);
}

uint64_t cache_dir_free_bytes(void)
{
    return disk_free(folder).bytes;
}
