/* Chooses the next few entries to remove and folders to delete. Index thread, within a task. */
#ifndef DAEMON_STORE_EVICTION_ROUND_H
#define DAEMON_STORE_EVICTION_ROUND_H

#include "daemon/store/db.h"
#include "daemon/store/entry.h"
#include "daemon/store/eviction_policy.h"

enum {
    EVICTION_ROUND_SIZE = 32
};

struct eviction_item {
    uint64_t id;
    int64_t size;
    char scope[SCOPE_SIZE];
};

struct eviction_round {
    /* in */
    struct amount cap;
    int64_t user_bytes, min_free, max_age, grace;
    bool forced; /* also delete folders that are younger than SHORTEST_GRACE_MS */

    /* out */
    size_t removed; /* entries, whose folders a later round deletes */
    struct eviction_item folders[EVICTION_ROUND_SIZE];
    size_t folder_count;
};

void eviction_round_choose(struct db *db, struct eviction_round *round);

#endif
