/* Counts that a thread job collects, since only the loop thread may write `counters`. */
#ifndef DAEMON_REMOTE_STORES_COUNTER_DELTAS_H
#define DAEMON_REMOTE_STORES_COUNTER_DELTAS_H

#include "daemon/core/counters.h"

struct counter_deltas {
    uint64_t counts[COUNTERS];
};

/* Adds `deltas` to `counters`, and clears `deltas`. Loop thread. */
static inline void counter_deltas_flush(struct counter_deltas *deltas)
{
    for (size_t i = 0; i < COUNTERS; i++)
        counters[i] += deltas->counts[i];
    *deltas = (struct counter_deltas){0};
}

#endif
