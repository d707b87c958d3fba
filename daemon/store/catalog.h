/* Entries into and out of the index. Index thread, within a task. */
#ifndef DAEMON_STORE_CATALOG_H
#define DAEMON_STORE_CATALOG_H

#include "daemon/store/entry.h"
#include "daemon/store/index.h"

/* The entry's folder must be in place. The entry replaces one with the same key, scope and
 * manifest, and pushes out the least recently used beyond MAX_VARIANTS. The task fails if the
 * store must leave the room to others. */
void catalog_insert(struct db *db, const struct entry *entry);

/* A new reference. NULL if there is none; a row that cannot be understood is removed. */
struct entry *catalog_load(struct db *db, uint64_t id);

/* The same without the removal, and so also for a lower store's index, on its own thread. */
struct entry *catalog_read(struct db *db, uint64_t id);

bool catalog_find_key(struct db *db, uint64_t id, struct digest *key); /* false if there is none */

/* Removes the row. The folder is retired: eviction deletes it once its paths are out of use. */
void catalog_remove(struct db *db, uint64_t id);

void catalog_set_pinned(struct db *db, uint64_t id, bool pinned);

/* For a folder that was never an entry, such as an uncached result's. */
void catalog_retire(struct db *db, const struct entry *entry);

#endif
