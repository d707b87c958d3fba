#include "client/lib/check/dirfd_cache.h"

#include "base/files.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

/* Opening and closing a folder costs about as much as walking this many names. */
enum {
    COST_IN_NAMES = 24,
    LONGEST_LOOK_AHEAD = 32
};

/* The length of the deepest folder that a run of the paths makes worth opening, beyond `start`. */
static size_t worth_opening(const char *const *paths, size_t count, size_t start)
{
    for (size_t run = 4; run <= count && run <= LONGEST_LOOK_AHEAD; run *= 2) {
        const char *first = paths[0], *last = paths[run - 1];
        size_t size = start, names = 0;
        if (strncmp(first, last, start))
            break;
        for (size_t i = start; first[i] && first[i] == last[i]; i++) {
            if (first[i] == '/' && i && first[i + 1]) {
                size = i + 1;
                names++;
            }
        }
        if (names * run >= COST_IN_NAMES)
            return size;
        if (!names)
            break;
    }
    return start;
}

int dirfd_cache_find(struct dirfd_cache *dirfds, const char *const *paths, size_t count,
                     const char **rest)
{
    const char *path = paths[0];
    size_t start = 0;
    int fd = AT_FDCWD;
    while (dirfds->count) {
        __auto_type top = &dirfds->open[dirfds->count - 1];
        if (!strncmp(top->path, path, top->size) && path[top->size]) {
            start = top->size;
            fd = top->fd;
            break;
        }
        close_fd(&top->fd);
        dirfds->count--;
    }
    size_t size = dirfds->count < MOST_OPEN_FOLDERS ? worth_opening(paths, count, start) : start;
    if (size > start && size < PATH_MAX) {
        char folder[PATH_MAX];
        *(char *)mempcpy(folder, path + start, size - start) = '\0';
        int opened = openat(fd, folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (opened >= 0) {
            __auto_type top = &dirfds->open[dirfds->count++];
            top->path = path;
            top->size = size;
            top->fd = opened;
            start = size;
            fd = opened;
        }
    }
    *rest = path + start;
    return fd;
}

void dirfd_cache_close(struct dirfd_cache *dirfds)
{
    while (dirfds->count)
        close_fd(&dirfds->open[--dirfds->count].fd);
}
