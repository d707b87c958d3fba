#include "base/file_info.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/major.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)

#ifndef STATX_MNT_ID_UNIQUE
#define STATX_MNT_ID_UNIQUE 0x4000U /* Linux 6.8; older kernels give the reusable id instead */
#endif

static enum file_type type_of_errno(void)
{
    if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG)
        return FILE_TYPE_ABSENT;
    /* A compiler stops at a loop of links, but searches on past a missing file. */
    if (errno == ELOOP)
        return FILE_TYPE_SPECIAL;
    return errno == EACCES ? FILE_TYPE_DENIED : FILE_TYPE_FAILED;
}

static enum file_type type_of_mode(mode_t mode)
{
    switch (mode & S_IFMT) {
    case S_IFREG:
        return FILE_TYPE_REGULAR;
    case S_IFDIR:
        return FILE_TYPE_FOLDER;
    case S_IFLNK:
        return FILE_TYPE_LINK;
    default:
        return FILE_TYPE_SPECIAL;
    }
}

struct file_info file_stat(int folder, const char *path, int flags)
{
    struct statx status = {0};
    if (statx(folder, path, flags | AT_STATX_FORCE_SYNC,
              STATX_BASIC_STATS | STATX_MNT_ID | STATX_MNT_ID_UNIQUE, &status))
        return (struct file_info){.type = type_of_errno()};
    struct file_info info = {
        .type = type_of_mode(status.stx_mode),
        .device = (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor,
        .inode = status.stx_ino,
        .size = status.stx_size,
        .mtime_s = status.stx_mtime.tv_sec,
        .coarse = !status.stx_ctime.tv_nsec,
        .ctime_ns =
            (int64_t)((uint64_t)status.stx_ctime.tv_sec * SECOND + status.stx_ctime.tv_nsec),
    };
    if (info.type != FILE_TYPE_REGULAR)
        return info;
    info.executable = status.stx_mode & 0111;
    /* Files of two squashfs images, mounted in turn on one loop device or through FUSE, can agree
     * in every other field, so their stamp includes the mount's id. */
    bool image = info.coarse && (!status.stx_dev_major || status.stx_dev_major == LOOP_MAJOR);
    uint64_t fields[] = {info.device,
                         info.inode,
                         info.size,
                         info.ctime_ns,
                         status.stx_mtime.tv_sec,
                         status.stx_mtime.tv_nsec,
                         image ? status.stx_mnt_id : 0};
    info.stamp = fingerprint_of(fields, sizeof fields);
    return info;
}

int64_t racy_window_ns(const struct file_info *info)
{
    /* The kernel stamps files from the coarse clock. FAT rounds to two seconds. */
    int64_t safe = info->ctime_ns + (info->coarse ? 2 * SECOND : 1);
    int64_t now = clock_ns(CLOCK_REALTIME_COARSE);
    return safe > now ? safe - now : 0;
}

bool hash_with_stamp(int fd, struct stamp_digest *result, bool *memoizable)
{
    struct file_info before = file_stat(fd, "", AT_EMPTY_PATH);
    bool racy = racy_window_ns(&before);
    uint64_t size;
    if (before.type != FILE_TYPE_REGULAR)
        return false;
    if (!digest_fd(fd, -1, UINT64_MAX, &result->digest, &size))
        return false;
    struct file_info after = file_stat(fd, "", AT_EMPTY_PATH);
    result->stamp = after.stamp;
    *memoizable = !racy && same_stamp(&before, &after);
    return true;
}

int open_to_hash(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

bool inherits_acl(const char *path)
{
    char folder[PATH_MAX];
    return path_format(folder, "%.*s.", (int)(path_name(path) - path), path) &&
           getxattr(folder, "system.posix_acl_default", NULL, 0) > 0;
}

/* alphasort() would follow the host program's locale. */
static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

bool hash_listing(const char *path, struct digest *digest)
{
    struct dirent **names;
    int count = scandir(path, &names, NULL, by_name);
    if (count < 0)
        return false;
    hasher_t hasher;
    hasher_start(&hasher);
    for (int i = 0; i < count; i++) {
        hasher_text(&hasher, names[i]->d_name);
        free(names[i]);
    }
    free(names);
    *digest = hasher_finish(&hasher);
    return true;
}

char *listing_types(struct arena *arena, const char *path)
{
    struct dirent **names;
    int count = scandir(path, &names, NULL, by_name);
    if (count < 0)
        return arena_strdup(arena, "");
    hasher_t hasher;
    hasher_start(&hasher);
    for (int i = 0; i < count; i++) {
        hasher_field(&hasher, &names[i]->d_type, 1);
        free(names[i]);
    }
    free(names);
    struct digest digest = hasher_finish(&hasher);
    return arena_strdup(arena, hex(&digest, FINGERPRINT_SIZE).text);
}

bool gains_rights(const char *path)
{
    struct stat status;
    if (stat(path, &status))
        return false;
    if (status.st_mode & S_ISUID && status.st_uid != geteuid())
        return true;
    if (status.st_mode & S_ISGID && status.st_mode & S_IXGRP && status.st_gid != getegid())
        return true;
    return geteuid() && getxattr(path, "security.capability", NULL, 0) > 0;
}

struct strings search_path(struct arena *arena, const char *list, const char *name, size_t most)
{
    struct strings found = {0};
    struct file_info last = {0};
    for (const char *at = list; at && found.count < most;) {
        int size = (int)strcspn(at, ":");
        char path[PATH_MAX];
        if (path_format(path, "%.*s/%s", size ? size : 1, size ? at : ".", name)) {
            struct file_info info = file_stat(AT_FDCWD, path, 0);
            if (info.executable && !same_stamp(&info, &last)) { /* /bin is often /usr/bin */
                strings_add(arena, &found, path);
                last = info;
            }
        }
        at = at[size] ? at + size + 1 : NULL;
    }
    return found;
}
