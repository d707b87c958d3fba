/* Chooses the next few entries to remove and folders to delete. Index thread, within a task. */
#ifndef DAEMON_STORE_EVICTION_ROUND_H
#define DAEMON_STORE_EVICTION_ROUND_H

#include "daemon/store/db.h"
#include "daemon/store/entry.h"
#include "daemon/store/eviction_policy.h"

enum {
    VICTIMS_AT_ONCE = 32
};

struct victim {
    uint64_t id;
    int64_t size;
    char scope[SCOPE_SIZE];
};

struct victims {
    /* in */
    struct amount cap;
    int64_t user_bytes, min_free, max_age, grace;
    bool forced; /* spare not even the folder of a path that was handed out just now */

    /* out */
    size_t removed; /* entries, whose folders a later round deletes */
    struct victim folders[VICTIMS_AT_ONCE];
    size_t folder_count;
};

void victims_choose(struct db *db, struct victims *victims);

#endif
