/* A path's type, stamp and digest, found the same way by the runner that records them and the
 * client that checks them. These block. Any thread. */
#ifndef BASE_FILE_INFO_H
#define BASE_FILE_INFO_H

#include "base/arena.h"
#include "base/digest.h"

enum file_type {
    FILE_TYPE_ABSENT,
    FILE_TYPE_DENIED,
    FILE_TYPE_REGULAR,
    FILE_TYPE_FOLDER,
    FILE_TYPE_LINK,
    FILE_TYPE_SPECIAL,
    FILE_TYPE_FAILED /* an I/O error: nothing is known */
};

struct file_info {
    enum file_type type;
    bool executable; /* files only */
    bool coarse;     /* its times are in whole seconds */
    uint64_t device, inode, size;
    int64_t ctime_ns, mtime_s;
    struct fingerprint stamp; /* files only: of device, inode, size, mtime and ctime */
};

/* `flags` are those of statx(). */
struct file_info file_stat(int folder, const char *path, int flags);

static inline bool same_stamp(const struct file_info *a, const struct file_info *b)
{
    return a->type == b->type && !memcmp(&a->stamp, &b->stamp, sizeof a->stamp);
}

/* Nanoseconds until any further write is sure to change the stamp; 0 once the window has passed.
 * Until then the filesystem's clock may not have ticked, and the stamp proves nothing. */
int64_t racy_window_ns(const struct file_info *info);

/* A record of the stamp memo, as it is sent. */
struct stamp_digest {
    struct fingerprint stamp;
    struct digest digest;
};

/* Hashes the regular file `fd`. `*memoizable` tells whether the pair may go into the memo. */
bool hash_with_stamp(int fd, struct stamp_digest *result, bool *memoizable);

/* Opens a file to hash it, without waiting if it turns out to be a FIFO. -1 with errno. */
int open_to_hash(const char *path);

/* Whether a new file at `path` gets its mode from its folder's default ACL, not from the umask. */
bool inherits_acl(const char *path);

/* The digest of the sorted names in a folder. False with errno. */
bool hash_listing(const char *path, struct digest *digest);

/* A short digest, as text, of the types that a folder's listing gives. "" if it cannot be read. */
char *listing_types(struct arena *arena, const char *path);

/* Whether execve() would give the program another user or group, or capabilities. */
bool gains_rights(const char *path);

/* The first `most` distinct executables called `name` in a list like $PATH. */
struct strings search_path(struct arena *arena, const char *list, const char *name, size_t most);

#endif
