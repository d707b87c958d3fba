/* What the producer of a group is doing and how much memory it has taken, for its heartbeats.
 * Reads /proc. One thread at a time for each meter. */
#ifndef CLIENT_LIB_TRANSPORT_ACTIVITY_H
#define CLIENT_LIB_TRANSPORT_ACTIVITY_H

#include "proto/frame.h"

/* CPU time in milliseconds. */
struct cpu_use {
    int64_t thread;       /* of the producer's thread */
    int64_t new_children; /* of the descendants that started under the lease, or have ended */
    int64_t all;          /* of the process and all its descendants */
};

struct activity_meter {
    uint32_t thread;
    int64_t began_ms, sampled_ms; /* by CLOCK_BOOTTIME */
    uint64_t memory_before;
    struct cpu_use cpu;
    uint64_t peak_memory;
};

struct activity_meter activity_begin(uint32_t thread);

/* Describes the time since the last call. */
void activity_sample(struct activity_meter *meter, Wire__Heartbeat *heartbeat);

#endif
