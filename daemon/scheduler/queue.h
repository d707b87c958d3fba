/* Which build starts next: users take turns, within the workers and the memory budget. It knows
 * nothing of builds, and does no I/O. One thread per queue. */
#ifndef DAEMON_SCHEDULER_QUEUE_H
#define DAEMON_SCHEDULER_QUEUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One build's need of the pool. */
struct queue_item {
    uint64_t user;
    uint64_t memory; /* expected at its peak; may be raised at any time */
    bool alone;      /* no other build may run beside it */

    /* private */
    struct share *share;
    bool running;
    struct queue_item *prev, *next;
};

struct queue {
    struct share *shares;
    struct queue_item *running; /* the oldest first */
    size_t running_count, waiting_count;
    int64_t turns;
};

struct queue_limits {
    uint64_t workers, workers_per_user, memory;
};

/* Puts a claim at the back, or the front, of its user's line. False if memory ran out. */
bool queue_add(struct queue *queue, struct queue_item *claim, bool front);

/* The claim whose turn it is, if there is room for it now. A large one is not overtaken. */
struct queue_item *queue_next(const struct queue *queue, const struct queue_limits *limits);

void queue_start(struct queue *queue, struct queue_item *claim);  /* one that waits */
void queue_remove(struct queue *queue, struct queue_item *claim); /* waiting, running or neither */

#endif
