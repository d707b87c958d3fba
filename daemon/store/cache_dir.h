/* The working folder, which one daemon has at a time: the cache folder, or a node folder for it.
 *
 *     private/   the index, the reserve, and an on-demand daemon's socket and log
 *     store/     SCOPE/ID/NAME: the outputs
 *     tmp/       builds and publications in progress; emptied at start
 *
 * cache_dir_open() comes before any thread. The paths are for any thread; cache_dir_restore() is
 * for the index thread. */
#ifndef DAEMON_STORE_CACHE_DIR_H
#define DAEMON_STORE_CACHE_DIR_H

#include "base/paths.h"

#include <inttypes.h>
#include <sys/stat.h>

#define ENTRY_FOLDER "store/%s/%016" PRIx64 /* a format for a scope and an id */

/* ERR_BUSY if another daemon has the working folder. */
bool cache_dir_open(const struct cache_folders *folders, struct error *error);

/* Makes and locks again whatever has been removed. ERR_BUSY if another daemon was faster, or
 * another user has taken a node folder's name. */
bool cache_dir_restore(struct error *error);

const char *cache_dir_root(void);  /* the working folder */
const char *cache_dir_named(void); /* the cache folder as the user knows it */
bool cache_dir_is_on_node(void);   /* whether those two differ */

/* Whether only this user or root can have written the open file or folder `fd` in the named folder.
 * `forbidden` has the rights that others must not have on it. This blocks. */
bool cache_dir_trusts(int fd, const char *path, mode_t forbidden, struct error *error);

/* Tells backup programs to skip a folder. This blocks. */
bool cache_dir_tag(const char *tagged, struct error *error);

struct path {
    char text[PATH_MAX];
};

struct path cache_dir_path(const char *format, ...) PRINTF_LIKE(1);
struct path cache_dir_entry_path(const char *scope, uint64_t id);

uint64_t cache_dir_free_bytes(void);

#endif
