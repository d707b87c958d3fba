/* What eviction aims for, as functions of plain numbers. Any thread. */
#ifndef DAEMON_STORE_EVICTION_POLICY_H
#define DAEMON_STORE_EVICTION_POLICY_H

#include <stdbool.h>
#include <stdint.h>

/* An entry's worth is the time of its last use plus this: each whole second that it took to build
 * counts as having been used ten minutes later, up to 30 days. The least worth goes first. */
int64_t eviction_policy_credit(uint64_t cost_ms);

struct amount {
    int64_t bytes, entries;
};

static inline bool amount_is_positive(struct amount amount)
{
    return amount.bytes > 0 || amount.entries > 0;
}

/* Entries are taken from each tier only when the ones before it have none left. */
enum tier {
    TIER_IDLE,   /* past its grace period: by worth */
    TIER_RECENT, /* this and the rest: oldest first */
    TIER_HELD,
    TIER_PINNED,
    TIERS
};

/* The free inodes that go with `min_free` bytes. */
int64_t eviction_policy_min_inodes(uint64_t min_free);

/* How much a store that takes `used` bytes or inodes may take: what leaves `wanted_free`, or else
 * one part in `parts` of all that would be free without the store. */
int64_t eviction_policy_share(int64_t used, int64_t free, int64_t wanted_free, int64_t parts);

/* The folders, listed or retired, that the disk's inodes allow. */
struct folder_limits {
    int64_t idle; /* beyond this, idle entries go */
    int64_t most; /* beyond this, recent ones go too, and no new one is stored */
};

struct folder_limits eviction_policy_folder_limits(int64_t folders, int64_t free_inodes,
                                                   int64_t min_inodes);

struct store_totals {
    struct amount cap;      /* max-size and max-entries */
    struct amount listed;   /* the entries in the index */
    struct amount retired;  /* all retired folders */
    struct amount in_grace; /* the retired folders that cannot be deleted yet */
    int64_t min_free, free; /* bytes on the disk */
    struct folder_limits folder_limits;
};

/* How much must be taken from a tier. Only TIER_IDLE also makes room for `in_grace` and `min_free`,
 * so that a disk which other programs have filled does not cost the entries that are in use.
 * `folder_limits` takes nothing that is held or pinned. */
struct amount eviction_policy_excess(const struct store_totals *totals, enum tier tier);

/* How much of `in_grace` must be deleted before its grace period ends. */
struct amount eviction_policy_folder_excess(const struct store_totals *totals);

#endif
