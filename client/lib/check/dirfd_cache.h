/* The kernel walks a path one name at a time, which is a third of a hit. Rows are sorted, so where
 * enough of the next ones lie below one folder, it is opened and they start from there.
 * One thread per set. */
#ifndef CLIENT_LIB_CHECK_DIRFD_CACHE_H
#define CLIENT_LIB_CHECK_DIRFD_CACHE_H

#include <stddef.h>

enum {
    MOST_OPEN_FOLDERS = 8
};

/* Start from zeros. Each folder is inside the one before it. */
struct dirfd_cache {
    struct {
        const char *path;
        size_t size; /* of the folder's part of `path`, with its slash */
        int fd;
    } open[MOST_OPEN_FOLDERS];
    size_t count;
};

/* For the first of `count` absolute paths, which must outlast the set: a folder's descriptor or
 * AT_FDCWD, and in `*rest` the way from there. */
int dirfd_cache_find(struct dirfd_cache *dirfds, const char *const *paths, size_t count,
                     const char **rest);

void dirfd_cache_close(struct dirfd_cache *dirfds);

#endif
