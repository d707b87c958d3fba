/* What the rest of the daemon may read from the index, as plain structs. Index thread, within a
 * task. After a failure the task is rolled back, and each query finds nothing. */
#ifndef DAEMON_STORE_QUERY_H
#define DAEMON_STORE_QUERY_H

#include "daemon/store/entry.h"
#include "daemon/store/index.h"

/* One row of the table `entries`. Its pointers are valid only within the entry_row_fn. */
struct entry_row {
    uint64_t id;
    bytes_t key; /* of any length in a damaged index */
    const char *scope, *label, *program;
    int kind; /* a Wire__Kind */
    uint64_t size, cost_ms, peak_memory, hits;
    int64_t created_ms, used_ms;
    bool pinned;
};

/* Returns false to end the query. It may run other queries, but not the one that calls it. */
typedef bool entry_row_fn(void *data, const struct entry_row *row);

/* A position in the order by key and then by id. */
struct key_cursor {
    struct digest key;
    int64_t id;
};

/* The entries after `after`, up to those with `last_key`. Each key has DIGEST_SIZE bytes. */
void query_by_key(struct db *db, struct key_cursor after, const struct digest *last_key,
                  entry_row_fn *each, void *data);

/* The entries with an id above `after_id`, by id. */
void query_by_id(struct db *db, int64_t after_id, int64_t limit, entry_row_fn *each, void *data);

/* The entries with this label, the newest first. */
void query_by_label(struct db *db, const char *label, int64_t limit, entry_row_fn *each,
                    void *data);

/* The entries whose build's peak memory is known, the most recently used first. */
void query_with_peak_memory(struct db *db, int64_t limit, entry_row_fn *each, void *data);

/* When this user last used an entry of another scope, or 0. */
int64_t query_last_use(struct db *db, uint64_t id, uint64_t user);

struct entry_summary {
    char scope[SCOPE_SIZE];
    uint64_t size;
};

/* False if no entry has this id. */
bool query_summary(struct db *db, uint64_t id, struct entry_summary *summary);

/* The entry's packed wire.Entry without its manifest, valid until the next query_body(). It is
 * empty if no entry has this id. */
bytes_t query_body(struct db *db, uint64_t id);

struct store_usage {
    uint64_t entries, bytes, retired_bytes, disk_bytes;
};

struct store_usage query_usage(struct db *db);

#endif
