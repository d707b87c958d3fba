#include "daemon/store/eviction_policy.h"

#define MINUTE_MS INT64_C(60000)

enum {
    MOST_CREDITED_SECONDS = 30 * 24 * 6,
    BYTES_FOR_AN_INODE = 64 * 1024,
    INODES_IN_A_FOLDER = 8, /* those of a Triton kernel, which has more than most entries */
    IDLE_PARTS = 8,
    RECENT_PARTS = 4
};

int64_t eviction_policy_credit(uint64_t cost_ms)
{
    uint64_t seconds = cost_ms / 1000;
    return 10 * MINUTE_MS *
           (int64_t)(seconds < MOST_CREDITED_SECONDS ? seconds : MOST_CREDITED_SECONDS);
}

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

int64_t eviction_policy_min_inodes(uint64_t min_free)
{
    return (int64_t)(min_free / BYTES_FOR_AN_INODE);
}

int64_t eviction_policy_share(int64_t used, int64_t free, int64_t wanted_free, int64_t parts)
{
    if (free >= wanted_free)
        return INT64_MAX;
    int64_t room = used + free;
    return room - smaller(wanted_free, room - room / parts);
}

struct folder_limits eviction_policy_folder_limits(int64_t folders, int64_t free_inodes,
                                                   int64_t min_inodes)
{
    int64_t used = folders * INODES_IN_A_FOLDER;
    int64_t idle = eviction_policy_share(used, free_inodes, min_inodes, IDLE_PARTS);
    int64_t most = eviction_policy_share(used, free_inodes, min_inodes / 2, RECENT_PARTS);
    return (struct folder_limits){.idle = idle / INODES_IN_A_FOLDER,
                                  .most = most / INODES_IN_A_FOLDER};
}

struct amount eviction_policy_folder_excess(const struct store_totals *totals)
{
    int64_t most = smaller(totals->cap.entries, totals->folder_limits.most);
    return (struct amount){.bytes =
                               totals->listed.bytes + totals->in_grace.bytes - totals->cap.bytes,
                           .entries = totals->listed.entries + totals->in_grace.entries - most};
}

struct amount eviction_policy_excess(const struct store_totals *totals, enum tier tier)
{
    int64_t most = totals->cap.entries;
    if (tier == TIER_RECENT)
        most = smaller(most, totals->folder_limits.most);
    if (tier != TIER_IDLE)
        return (struct amount){.bytes = totals->listed.bytes - totals->cap.bytes,
                               .entries = totals->listed.entries - most};
    struct amount excess = eviction_policy_folder_excess(totals);
    if (totals->listed.entries - totals->folder_limits.idle > excess.entries)
        excess.entries = totals->listed.entries - totals->folder_limits.idle;
    int64_t deletable = totals->retired.bytes - totals->in_grace.bytes;
    int64_t wanted_free = totals->min_free - deletable;
    if (wanted_free > totals->free && wanted_free - totals->free > excess.bytes)
        excess.bytes = wanted_free - totals->free;
    return excess;
}
