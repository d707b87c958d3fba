#include "daemon/store/cache_dir.h"

#include "base/files.h"
#include "base/paths.h"
#include "proto/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ROOM_BELOW = 512 /* for the longest path inside the folder */
};

static char folder[PATH_MAX];
static int lock = -1;

const char *cache_dir_root(void)
{
    return folder;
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
    return cache_dir_path("store/%s/%016" PRIx64, scope, id);
}

/* The lock is on the folder itself, so that emptying the folder does not drop the lock. */
static bool take_lock(struct error *error)
{
    struct stat locked, named;
    if (!fstat(lock, &locked) && !stat(folder, &named) && locked.st_ino == named.st_ino &&
        locked.st_dev == named.st_dev)
        return true;
    close_fd(&lock);
    if (!make_folders(folder, 0755, error))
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

bool cache_dir_open(const char *cache_dir, struct error *error)
{
    char chosen[PATH_MAX];
    if (*cache_dir) {
        if (!make_folders(cache_dir, 0755, error))
            return false;
    } else if (!user_cache_folder(chosen, error)) {
        return false;
    }
    if (!host_cache_folder(folder, *cache_dir ? cache_dir : chosen, error))
        return false;
    if (strlen(folder) > PATH_MAX - ROOM_BELOW)
        return fail(error, ERR_INVALID, "the cache folder's path has at most %d bytes",
                    PATH_MAX - ROOM_BELOW);
    if (!take_lock(error))
        return false;
    /* A folder named by mistake must not lose its tmp/ or store/. */
    struct path tag = cache_dir_path("CACHEDIR.TAG");
    if (access(tag.text, F_OK) && access(cache_dir_path("private/index.db").text, F_OK)) {
        if (!access(cache_dir_path("tmp").text, F_OK) ||
            !access(cache_dir_path("store").text, F_OK))
            return fail(error, ERR_INVALID,
                        "%s is no cache folder, yet has tmp/ or store/; name an empty one", folder);
        static const char text[] = "Signature: 8a477f597d28d172789f06886806bc55\n"
                                   "# kerncache can rebuild all of this; backups may skip it.\n";
        if (!write_file(tag.text, text, strlen(text), 0644, error))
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
