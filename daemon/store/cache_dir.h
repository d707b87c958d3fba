/* The cache folder, which one daemon has at a time.
 *
 *     private/   the index, the reserve, and an on-demand daemon's socket and log
 *     store/     SCOPE/ID/NAME: the outputs
 *     tmp/       builds and publications in progress; emptied at start
 *
 * cache_dir_open() comes before any thread. The paths are for any thread; cache_dir_restore() is
 * for the index thread. */
#ifndef DAEMON_STORE_CACHE_DIR_H
#define DAEMON_STORE_CACHE_DIR_H

#include "base/error.h"

#include <limits.h>
#include <stdint.h>

/* With "" for the user's own folder. ERR_BUSY if another daemon has it. */
bool cache_dir_open(const char *cache_dir, struct error *error);

/* Makes and locks again whatever has been removed. ERR_BUSY if another daemon was faster. */
bool cache_dir_restore(struct error *error);

const char *cache_dir_root(void);

struct path {
    char text[PATH_MAX];
};

struct path cache_dir_path(const char *format, ...) PRINTF_LIKE(1);
struct path cache_dir_entry_path(const char *scope, uint64_t id);

uint64_t cache_dir_free_bytes(void);

#endif
