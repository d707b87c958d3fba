/* The counters of counters.def, and one for each reason not to store. Loop thread. */
#ifndef DAEMON_CORE_COUNTERS_H
#define DAEMON_CORE_COUNTERS_H

#include "proto/frame.h"
#include "proto/reason.h"

enum counter {
#define COUNTER(name, unit, meaning) COUNTER_##name,
#include "daemon/core/counters.def"
#undef COUNTER
    COUNTERS
};

extern uint64_t counters[COUNTERS], uncached_counters[REASON_COUNT];

void count_uncached(const Wire__Uncached *uncached); /* takes NULL */

#endif
