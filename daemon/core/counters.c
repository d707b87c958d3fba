#include "daemon/core/counters.h"

uint64_t counters[COUNTERS], uncached_counters[REASON_COUNT];

void count_uncached(const Wire__Uncached *uncached)
{
    if (uncached)
        uncached_counters[reason_named(uncached->reason)]++;
}
