/* Copies entries from the lower stores into the daemon's own, as their keys are asked for. The
 * lower stores are the named cache folder, if the daemon works elsewhere, and its hosts' folders.
 * Loop thread. */
#ifndef DAEMON_STORE_COPY_UP_H
#define DAEMON_STORE_COPY_UP_H

#include "daemon/store/entry.h"

/* Looks for lower stores, at the first call and now and then afterwards. */
void copy_up_tick(void);

/* Calls `done` when the store has what the lower stores hold for this key; at once if there are
 * none. A lower store that fails or hangs counts as empty. */
void copy_up(const struct digest *key, void (*done)(void *data), void *data);

/* From here on, no entry is copied of which `is_refused` says so. */
void copy_up_refuse(bool (*is_refused)(const struct entry *entry));

/* Calls `done` once the first search has ended, or has taken too long; perhaps at once. */
void copy_up_await_search(void (*done)(void *data), void *data);

struct lower_report {
    const char *folder, *problem; /* "" if it is used */
};

/* What the last search found. Valid until the loop next runs a callback. */
const struct lower_report *copy_up_reports(size_t *count);

#endif
