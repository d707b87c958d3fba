#include "daemon/scheduler/queue.h"

#include <stdlib.h>
#include <utlist.h>

/* A user with claims. The one with the lowest `turn` goes next. */
struct share {
    uint64_t user;
    int64_t turn;
    size_t running;
    struct queue_item *waiting;
    struct share *prev, *next;
};

bool queue_add(struct queue *queue, struct queue_item *claim, bool front)
{
    struct share *share;
    DL_SEARCH_SCALAR(queue->shares, share, user, claim->user);
    if (!share) {
        if (!(share = malloc(sizeof *share)))
            return false;
        /* Ahead of whoever went last, but behind those who have waited longer. */
        *share = (struct share){claim->user, 2 * queue->turns - 1};
        DL_APPEND(queue->shares, share);
    }
    if (front)
        DL_PREPEND(share->waiting, claim);
    else
        DL_APPEND(share->waiting, claim);
    claim->share = share;
    claim->running = false;
    queue->waiting_count++;
    return true;
}

struct queue_item *queue_next(const struct queue *queue, const struct queue_limits *limits)
{
    if (queue->running_count >= limits->workers)
        return NULL;
    const struct share *first = NULL;
    for (const struct share *share = queue->shares; share; share = share->next)
        if (share->waiting && share->running < limits->workers_per_user &&
            (!first || share->turn < first->turn))
            first = share;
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

void queue_start(struct queue *queue, struct queue_item *claim)
{
    struct share *share = claim->share;
    DL_DELETE(share->waiting, claim);
    DL_APPEND(queue->running, claim);
    claim->running = true;
    share->running++;
    share->turn = 2 * ++queue->turns;
    queue->waiting_count--;
    queue->running_count++;
}

void queue_remove(struct queue *queue, struct queue_item *claim)
{
    struct share *share = claim->share;
    if (!share)
        return;
    if (claim->running) {
        DL_DELETE(queue->running, claim);
        share->running--;
        queue->running_count--;
    } else {
        DL_DELETE(share->waiting, claim);
        queue->waiting_count--;
    }
    claim->share = NULL;
    claim->running = false;
    if (!share->waiting && !share->running) {
        DL_DELETE(queue->shares, share);
        free(share);
    }
}
