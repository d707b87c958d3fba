/* Proves that no other process changed a file that the build wrote. The tracer announces each
 * change before the build makes it, inotify reports every change that is made, and the two must
 * agree. The runner has one thread. */
#ifndef RUNNER_TRACE_WATCH_H
#define RUNNER_TRACE_WATCH_H

#include "base/arena.h"

#include <uthash.h>

/* A name in a folder. All paths that lead to the name share the struct. */
struct watched_name {
    const char *path; /* the first that the build used */

    /* Announced, and not yet reported. */
    int writers; /* opens for writing, each of which ends in IN_CLOSE_WRITE */
    int creations, removals, arrivals;

    bool sets_mode, sets_times, resizes; /* the build does so without an open descriptor */
    bool modified;                       /* by anyone */
    const char *doubt;                   /* why the file may not be the build's own work, or NULL */
    void *data;                          /* the caller's */

    /* private */
    int folder, opens;
    const struct marked_folder *marked; /* once the build writes the file */
    bool follow_inode;
    UT_hash_handle hh;
};

struct watch {
    struct arena *arena; /* NULL until watch_name() is first called */
    int fd;
    const char *failure; /* why no event can be trusted, or NULL */

    /* private */
    struct watched_name *names, *moving;
    struct watched_inode *inodes;
    struct marked_folder *marked_folders;
    size_t marked_count;
    uint32_t cookie;
    int last_watch;
    bool inodes_wanted;
};

/* Reads the events so far, and starts to watch the name. NULL if its folder is missing, so that the
 * call will fail, or with `failure` set. */
struct watched_name *watch_name(struct watch *watch, struct arena *arena, const char *path);

/* Announces an open for writing. */
void watch_expect_writer(struct watch *watch, struct watched_name *name, bool exists);

/* Reads the events so far. Call it often: the kernel's queue is bounded. */
void watch_drain(struct watch *watch);

/* Sets `doubt` if `path` has stopped leading to the name. */
void watch_check_path(struct watch *watch, struct watched_name *name, const char *path);

/* Sets `doubt` if another process holds the file open for writing. A writer that came and went
 * earlier has left an event, so whatever was read from the file before this call is vouched for. */
void watch_check_writers(struct watch *watch, struct watched_name *name);

/* Once the build has ended: why the file may not be the build's own work, or NULL. */
const char *watch_doubt(struct watch *watch, const struct watched_name *name);

void watch_close(struct watch *watch);

#endif
