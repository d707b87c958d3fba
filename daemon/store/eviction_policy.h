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

struct store_totals {
    struct amount cap, listed;
    struct amount retired, lingering; /* all retired folders; those that cannot go yet */
    int64_t min_free, free;
};

/* How much must be taken from a tier. Idle entries also make room for the lingering folders, and
 * for the free-space floor: a disk that others have filled does not cost what is in use. */
struct amount eviction_policy_excess(const struct store_totals *totals, enum tier tier);

/* How much of the lingering folders must go before its time. */
struct amount eviction_policy_overhang(const struct store_totals *totals);

#endif
