#include "daemon/store/room.h"

#include "base/clock.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/db.h"
#include "proto/disk.h"

#include <stdatomic.h>

enum {
    QUOTA_LASTS_MS = 10 * 60 * 1000
};

static _Atomic uint64_t min_free_bytes;
static atomic_bool quota_met;

static struct {
    int64_t folders, until;
} quota;

void room_set_min_free(uint64_t min_free)
{
    min_free_bytes = min_free;
}

void room_note_quota(void)
{
    quota_met = min_free_bytes > 0;
}

static int64_t count_folders(struct db *db)
{
    return db_number(db, "SELECT sum(entries) FROM usage", "") +
           db_number(db, "SELECT folders FROM retired_usage", "");
}

struct folder_limits room_folder_limits(struct db *db)
{
    int64_t folders = count_folders(db);
    if (atomic_exchange(&quota_met, false)) {
        quota.folders = folders / 2;
        quota.until = now_ms() + QUOTA_LASTS_MS;
    }
    struct folder_limits limits = eviction_policy_folder_limits(
        folders, disk_free(cache_dir_root()).inodes, eviction_policy_min_inodes(min_free_bytes));
    if (now_ms() < quota.until && quota.folders < limits.most)
        limits.most = quota.folders;
    return limits;
}

void room_check(struct db *db)
{
    if (count_folders(db) <= room_folder_limits(db).most)
        return;
    struct error error;
    error_set(&error, ERR_SYSTEM, "the disk of %s is short of %s, so the store takes no more",
              cache_dir_root(), now_ms() < quota.until ? "quota" : "inodes");
    index_fail(db, &error);
}
