/* A store that the daemon only reads: a read-only cache, or the folder of another host. Its index
 * is read from a copy, so that a daemon which uses it, or was killed in it, is of no concern, and
 * nothing there is locked or changed. These block. One thread_job at a time for each store. */
#ifndef DAEMON_STORE_LOWER_STORE_H
#define DAEMON_STORE_LOWER_STORE_H

#include "base/buf.h"
#include "daemon/store/entry.h"

struct lower_store;

/* What can be seen of a store's index from outside. */
struct index_state {
    bool exists;
    bool closed; /* its last daemon has stopped in good order */
    int64_t changed_ms;
    struct fingerprint stamp;
};

struct index_state lower_store_state(const char *folder);

/* NULL if the index cannot be read, or if another user than this one or root may have written it.
 * A damaged index is ERR_LOAD. */
struct lower_store *lower_store_open(const char *folder, struct error *error);
void lower_store_close(struct lower_store *store); /* takes NULL */

/* These give no entry that is damaged or must not be served. An entry must not outlast its store.
 */
struct entry *lower_store_read(struct lower_store *store, uint64_t id);

/* These append the uint64_t ids of entries, the most recently used first. */
void lower_store_find(struct lower_store *store, const struct digest *key, struct buf *ids);
/* The entries of a scope that are pinned, or were used since that time. */
void lower_store_list(struct lower_store *store, const char *scope, int64_t since_ms,
                      struct buf *ids);

#endif
