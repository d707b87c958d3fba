#include "daemon/scheduler/queue.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

enum {
    LONG_MS = 3000,           /* a cheaper item is never long */
    LONG_FACTOR = 4,          /* an item is long beside one that is this many times cheaper */
    LONGEST_DELAY_MS = 60000, /* a long item yields to the short ones that arrive in this time */
    EXPRESS_SHARE = 4,        /* of the workers */
    EXPRESS_MEMORY_SHARE = 8  /* of the budget */
};

/* A user with items that wait or run. The user with the lowest `turn` goes next. */
struct user_queue {
    uint64_t user;
    int64_t turn;
    size_t running;
    struct queue_item *waiting;
    struct user_queue *prev, *next;
};

bool queue_add(struct queue *queue, struct queue_item *item, enum queue_end end)
{
    assert(item->state == QUEUE_OUTSIDE);
    struct user_queue *own;
    DL_SEARCH_SCALAR(queue->users, own, user, item->user);
    if (!own) {
        own = malloc(sizeof *own);
        if (!own)
            return false;
        /* Ahead of the user who went last, but behind users who have waited longer. */
        *own = (struct user_queue){.user = item->user, .turn = 2 * queue->turns - 1};
        DL_APPEND(queue->users, own);
    }
    if (end == QUEUE_FRONT)
        DL_PREPEND(own->waiting, item);
    else
        DL_APPEND(own->waiting, item);
    item->at_front = end == QUEUE_FRONT;
    item->user_queue = own;
    item->state = QUEUE_WAITING;
    queue->waiting_count++;
    return true;
}

/* ---- Choosing ---- */

/* The lowest goes first. The delay has a limit, so no item starves. */
static int64_t rank_of(const struct queue_item *item)
{
    if (item->at_front)
        return INT64_MIN;
    int64_t delay = item->cost_ms < LONG_MS ? 0 : MIN(2 * item->cost_ms, LONGEST_DELAY_MS);
    return item->arrived_ms + delay;
}

static struct queue_item *first_in_turn(const struct queue *queue, uint64_t workers_per_user)
{
    const struct user_queue *next = NULL;
    for (const struct user_queue *user = queue->users; user; user = user->next)
        if (user->waiting && user->running < workers_per_user && (!next || user->turn < next->turn))
            next = user;
    struct queue_item *first = next ? next->waiting : NULL;
    for (struct queue_item *item = first; item; item = item->next)
        if (rank_of(item) < rank_of(first))
            first = item;
    return first;
}

struct load {
    uint64_t count, memory, margin;
    bool alone;
};

/* Of the running items that cost at least this much, and belong to `user` unless that is NULL. */
static struct load load_of(const struct queue *queue, const struct user_queue *user,
                           uint64_t least_cost_ms)
{
    struct load load = {0};
    for (const struct queue_item *item = queue->running; item; item = item->next) {
        if (item->cost_ms < least_cost_ms || (user && item->user_queue != user))
            continue;
        uint64_t memory = 0; /* a lender's figure may include its borrowers' */
        for (const struct queue_item *part = item; part; part = part->borrower)
            memory = MAX(memory, part->memory);
        load.count++;
        load.memory += memory;
        load.margin += item->margin;
        load.alone |= item->alone;
    }
    return load;
}

static bool fits(const struct queue_item *item, struct load load, const struct queue_limits *limits)
{
    if (!load.count)
        return true;
    return load.count < limits->workers && !load.alone && !item->alone &&
           load.memory + load.margin + item->memory <= limits->memory;
}

/* Past the limit, a share of it may be short items. An item that proves long does not count against
 * that share, up to a second share of them. */
static bool has_express_place(uint64_t running, uint64_t long_running, uint64_t limit)
{
    if (running < limit)
        return true;
    uint64_t share = (limit + EXPRESS_SHARE - 1) / EXPRESS_SHARE;
    return long_running >= limit && running - long_running < share && running < limit + 2 * share;
}

static struct queue_item *cheapest_of(const struct user_queue *user)
{
    struct queue_item *cheapest = NULL;
    for (struct queue_item *item = user->waiting; item; item = item->next)
        if (!item->alone && (!cheapest || item->cost_ms < cheapest->cost_ms))
            cheapest = item;
    return cheapest;
}

/* `first` is the item in turn, which has no room; or NULL if each user is at the limit. */
static bool may_go_express(const struct queue *queue, const struct queue_item *item,
                           const struct queue_item *first, const struct queue_limits *limits)
{
    const struct user_queue *user = item->user_queue;
    uint64_t long_ms = MAX(LONG_MS, LONG_FACTOR * item->cost_ms);
    struct load all = load_of(queue, NULL, 0), long_ones = load_of(queue, NULL, long_ms);
    if (all.alone || (first && fits(first, long_ones, limits)))
        return false;
    if (all.memory + item->memory > limits->memory + limits->memory / EXPRESS_MEMORY_SHARE)
        return false;
    return has_express_place(all.count, long_ones.count, limits->workers) &&
           has_express_place(user->running, load_of(queue, user, long_ms).count,
                             limits->workers_per_user);
}

struct queue_item *queue_next(const struct queue *queue, const struct queue_limits *limits)
{
    struct queue_item *first = first_in_turn(queue, limits->workers_per_user);
    if (first && fits(first, load_of(queue, NULL, 0), limits))
        return first;
    struct queue_item *express = NULL;
    for (const struct user_queue *user = queue->users; limits->express && user; user = user->next) {
        if (express && express->user_queue->turn <= user->turn)
            continue;
        struct queue_item *item = cheapest_of(user);
        if (item && may_go_express(queue, item, first, limits))
            express = item;
    }
    return express;
}

/* ---- Starting and ending ---- */

void queue_start(struct queue *queue, struct queue_item *item)
{
    assert(item->state == QUEUE_WAITING);
    struct user_queue *own = item->user_queue;
    DL_DELETE(own->waiting, item);
    DL_APPEND(queue->running, item);
    item->state = QUEUE_RUNNING;
    own->running++;
    queue->turns++;
    own->turn = 2 * queue->turns;
    queue->waiting_count--;
    queue->running_count++;
}

/* Takes a waiting or running item out of the lists. */
static void unlist(struct queue *queue, struct queue_item *item)
{
    struct user_queue *own = item->user_queue;
    if (item->state == QUEUE_RUNNING) {
        DL_DELETE(queue->running, item);
        own->running--;
        queue->running_count--;
    } else {
        DL_DELETE(own->waiting, item);
        queue->waiting_count--;
    }
    item->user_queue = NULL;
    if (!own->waiting && !own->running) {
        DL_DELETE(queue->users, own);
        free(own);
    }
}

void queue_lend(struct queue *queue, struct queue_item *lender, struct queue_item *borrower)
{
    assert(lender->state == QUEUE_RUNNING || lender->state == QUEUE_BORROWING);
    assert(!lender->borrower && borrower->state == QUEUE_WAITING);
    unlist(queue, borrower);
    borrower->state = QUEUE_BORROWING;
    borrower->lender = lender;
    lender->borrower = borrower;
}

/* The place stays charged to the lender's user. */
static void hand_place_over(struct queue *queue, struct queue_item *lender)
{
    struct queue_item *borrower = lender->borrower;
    DL_REPLACE_ELEM(queue->running, lender, borrower);
    borrower->state = QUEUE_RUNNING;
    borrower->user_queue = lender->user_queue;
    lender->user_queue = NULL;
}

void queue_remove(struct queue *queue, struct queue_item *item)
{
    if (item->borrower)
        item->borrower->lender = item->lender;
    if (item->state == QUEUE_BORROWING)
        item->lender->borrower = item->borrower;
    else if (item->borrower)
        hand_place_over(queue, item);
    else if (item->state != QUEUE_OUTSIDE)
        unlist(queue, item);
    item->lender = item->borrower = NULL;
    item->state = QUEUE_OUTSIDE;
}
