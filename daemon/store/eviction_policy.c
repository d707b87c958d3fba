#include "daemon/store/eviction_policy.h"

#define MINUTE_MS INT64_C(60000)

enum {
    MOST_CREDITED_SECONDS = 30 * 24 * 6
};

int64_t eviction_policy_credit(uint64_t cost_ms)
{
    uint64_t seconds = cost_ms / 1000;
    return 10 * MINUTE_MS *
           (int64_t)(seconds < MOST_CREDITED_SECONDS ? seconds : MOST_CREDITED_SECONDS);
}

struct amount eviction_policy_overhang(const struct store_totals *totals)
{
    return (struct amount){totals->listed.bytes + totals->lingering.bytes - totals->cap.bytes,
                           totals->listed.entries + totals->lingering.entries -
                               totals->cap.entries};
}

struct amount eviction_policy_excess(const struct store_totals *totals, enum tier tier)
{
    if (tier != TIER_IDLE)
        return (struct amount){totals->listed.bytes - totals->cap.bytes,
                               totals->listed.entries - totals->cap.entries};
    struct amount excess = eviction_policy_overhang(totals);
    int64_t coming = totals->retired.bytes - totals->lingering.bytes;
    if (totals->min_free - coming > totals->free &&
        totals->min_free - coming - totals->free > excess.bytes)
        excess.bytes = totals->min_free - coming - totals->free;
    return excess;
}
