/* The kernel walks a path one name at a time, which is a third of a hit. Rows are sorted, so where
 * enough of the next ones lie below one folder, that folder is opened and their lookups start
 * there. One thread per cache. */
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

/* For the first of `count` absolute paths, which must outlast the cache: a folder's descriptor or
 * AT_FDCWD, and in `*rest` the path from that folder. */
int dirfd_cache_find(struct dirfd_cache *dirfds, const char *const *paths, size_t count,
                     const char **rest);

void dirfd_cache_close(struct dirfd_cache *dirfds);

#endif
