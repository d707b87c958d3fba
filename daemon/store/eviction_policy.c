#include "daemon/store/eviction_policy.h"

#define MINUTE_MS INT64_C(60000)

enum {
    MOST_CREDITED_SECONDS = 30 * 24 * 6
};

int64_t policy_credit(uint64_t cost_ms)
{
    uint64_t seconds = cost_ms / 1000;
    return 10 * MINUTE_MS *
           (int64_t)(seconds < MOST_CREDITED_SECONDS ? seconds : MOST_CREDITED_SECONDS);
}

struct amount policy_overhang(const struct tally *tally)
{
    return (struct amount){tally->listed.bytes + tally->lingering.bytes - tally->cap.bytes,
                           tally->listed.entries + tally->lingering.entries - tally->cap.entries};
}

struct amount policy_excess(const struct tally *tally, enum tier tier)
{
    if (tier != TIER_IDLE)
        return (struct amount){tally->listed.bytes - tally->cap.bytes,
                               tally->listed.entries - tally->cap.entries};
    struct amount excess = policy_overhang(tally);
    int64_t coming = tally->retired.bytes - tally->lingering.bytes;
    if (tally->min_free - coming > tally->free &&
        tally->min_free - coming - tally->free > excess.bytes)
        excess.bytes = tally->min_free - coming - tally->free;
    return excess;
}
