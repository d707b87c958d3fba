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

struct amount eviction_policy_folder_excess(const struct store_totals *totals)
{
    return (struct amount){
        .bytes = totals->listed.bytes + totals->in_grace.bytes - totals->cap.bytes,
        .entries = totals->listed.entries + totals->in_grace.entries - totals->cap.entries};
}

struct amount eviction_policy_excess(const struct store_totals *totals, enum tier tier)
{
    if (tier != TIER_IDLE)
        return (struct amount){.bytes = totals->listed.bytes - totals->cap.bytes,
                               .entries = totals->listed.entries - totals->cap.entries};
    struct amount excess = eviction_policy_folder_excess(totals);
    int64_t deletable = totals->retired.bytes - totals->in_grace.bytes;
    int64_t wanted_free = totals->min_free - deletable;
    if (wanted_free > totals->free && wanted_free - totals->free > excess.bytes)
        excess.bytes = wanted_free - totals->free;
    return excess;
}
