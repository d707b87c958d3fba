/* Which build starts next: users take turns, and a user's short builds go before the long ones,
 * within the workers and the memory budget. The queue knows nothing of builds, reads no clock and
 * does no I/O. One thread per queue. */
#ifndef DAEMON_SCHEDULER_QUEUE_H
#define DAEMON_SCHEDULER_QUEUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum queue_item_state {
    QUEUE_OUTSIDE,
    QUEUE_WAITING,
    QUEUE_RUNNING,  /* in a place of its own */
    QUEUE_BORROWING /* in its lender's place, so it counts against no limit */
};

/* What one build needs of the pool. Start from zeros. */
struct queue_item {
    uint64_t user;
    int64_t arrived_ms;
    bool alone; /* no other build may run beside it */

    /* These may change at any time. */
    uint64_t memory;  /* expected at its peak */
    uint64_t margin;  /* more memory, set aside while it runs in case `memory` is too low */
    uint64_t cost_ms; /* expected from its start to its end */

    /* Only the queue writes these. */
    bool at_front;
    enum queue_item_state state;
    struct queue_item *lender, *borrower;
    struct user_queue *user_queue;
    struct queue_item *prev, *next;
};

struct queue {
    struct user_queue *users;
    struct queue_item *running; /* the oldest first */
    size_t running_count, waiting_count;
    int64_t turns;
};

struct queue_limits {
    uint64_t workers, workers_per_user, memory;
    bool express; /* see queue_next() */
};

enum queue_end {
    QUEUE_BACK,
    QUEUE_FRONT
};

/* Adds an item to those of its user that wait. False if memory ran out. */
bool queue_add(struct queue *queue, struct queue_item *item, enum queue_end end);

/* The item whose turn it is, if there is room for it now. If there is none, and would be none with
 * only far longer items running, `express` allows a short item instead. Express items pass each
 * limit on workers by at most twice its quarter, rounded up, and the budget by an eighth. */
struct queue_item *queue_next(const struct queue *queue, const struct queue_limits *limits);

/* Starts a waiting item: in a place of its own, or in that of a lender with no borrower. */
void queue_start(struct queue *queue, struct queue_item *item);
void queue_lend(struct queue *queue, struct queue_item *lender, struct queue_item *borrower);

/* Takes an item in any state. A borrower keeps the place of a lender that is removed. */
void queue_remove(struct queue *queue, struct queue_item *item);

#endif
