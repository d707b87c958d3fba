#include "daemon/scheduler/queue.h"

#include <assert.h>
#include <stdlib.h>
#include <utlist.h>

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
    item->user_queue = own;
    item->state = QUEUE_WAITING;
    queue->waiting_count++;
    return true;
}

struct queue_item *queue_next(const struct queue *queue, const struct queue_limits *limits)
{
    if (queue->running_count >= limits->workers)
        return NULL;
    const struct user_queue *first = NULL;
    for (const struct user_queue *user = queue->users; user; user = user->next)
        if (user->waiting && user->running < limits->workers_per_user &&
            (!first || user->turn < first->turn))
            first = user;
    if (!first)
        return NULL;
    uint64_t memory = first->waiting->memory;
    for (const struct queue_item *other = queue->running; other; other = other->next) {
        memory += other->memory;
        if (other->alone || first->waiting->alone || memory > limits->memory)
            return NULL;
    }
    return first->waiting;
}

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
