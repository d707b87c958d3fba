#include "daemon/scheduler/pool.h"

#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/settings.h"
#include "daemon/scheduler/estimate.h"
#include "daemon/scheduler/resources.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

/* A build with a new label is unproven, and memory is set aside in case it is large. That ends when
 * its use has been steady for a while. A build that ends or becomes steady vouches for a few that
 * wait with the same program, so the number of small builds at once grows quickly. */
enum {
    UNPROVEN_MEMORY = 1024 << 20,
    STEADY_MS = 1500,
    VOUCHED_FOR = 4
};

struct ticket {
    struct queue_item item;
    void *owner;
    const char *program;
    struct likeness likeness;
    bool exact;    /* its estimate is from a build with the same label */
    bool unproven; /* see above */

    /* Of the latest build. */
    bool building, stoppable;
    int64_t started_ms, grew_ms;
    uint64_t in_use, peak, peak_when_grown;

    struct ticket *prev, *next;
};

static struct ticket *tickets; /* the oldest first */
static struct queue queue;
static struct resources resources;

void pool_open(void)
{
    resources = resources_find();
    estimate_load();
}

struct queue_limits pool_limits(void)
{
    return (struct queue_limits){.workers = settings->jobs ? settings->jobs : resources.jobs,
                                 .workers_per_user = or_unlimited(settings->max_jobs_per_user),
                                 .memory = settings->memory_budget ? settings->memory_budget
                                                                   : resources.memory / 2,
                                 .express = settings->express_jobs};
}

size_t pool_waiting_count(void)
{
    return queue.waiting_count;
}

struct ticket *ticket_new(uint64_t user, const char *scope, const char *program, const char *label,
                          void *owner)
{
    struct ticket *ticket = malloc(sizeof *ticket);
    if (!ticket)
        return NULL;
    *ticket = (struct ticket){.item = {.user = user, .arrived_ms = now_ms()},
                              .owner = owner,
                              .program = program,
                              .likeness = likeness_of(scope, program, label),
                              .unproven = true};
    DL_APPEND(tickets, ticket);
    return ticket;
}

void ticket_free(struct ticket *ticket)
{
    if (!ticket)
        return;
    assert(ticket->item.state == QUEUE_OUTSIDE);
    DL_DELETE(tickets, ticket);
    free(ticket);
}

/* ---- Expectations ---- */

/* A build that is expected to need the whole budget runs alone, and no sum can overflow. */
static void expect_at_least(struct ticket *ticket, uint64_t memory, uint64_t cost_ms)
{
    struct queue_item *item = &ticket->item;
    uint64_t budget = pool_limits().memory;
    item->memory = MAX(item->memory, MIN(memory, budget));
    item->cost_ms = MAX(item->cost_ms, cost_ms);
    item->margin = 0;
    if (ticket->unproven)
        item->margin =
            item->memory < UNPROVEN_MEMORY / 2 ? UNPROVEN_MEMORY - item->memory : item->memory;
}

/* Whether what the build of `example` shows is the best evidence of what `ticket` will need. */
static bool takes_after(const struct ticket *ticket, const struct ticket *example)
{
    if (ticket->exact)
        return ticket->likeness.label == example->likeness.label;
    return ticket->likeness.program == example->likeness.program;
}

static uint64_t elapsed_ms(const struct ticket *ticket)
{
    return now_ms() - ticket->started_ms;
}

/* Memory counts only for builds that have not started, since the others report their own. */
static void teach_similar(const struct ticket *example)
{
    uint64_t elapsed = elapsed_ms(example);
    for (struct ticket *other = tickets; other; other = other->next)
        if (other->item.state != QUEUE_OUTSIDE && takes_after(other, example))
            expect_at_least(other, other->building ? 0 : example->peak, elapsed);
}

static void mark_proven(struct ticket *ticket)
{
    ticket->unproven = false;
    ticket->item.margin = 0;
}

static void vouch_for_similar(const struct ticket *example)
{
    size_t count = 0;
    for (struct ticket *other = tickets; other && count < VOUCHED_FOR; other = other->next) {
        if (other->item.state == QUEUE_WAITING && other->unproven && takes_after(other, example)) {
            mark_proven(other);
            count++;
        }
    }
}

void pool_tick(void)
{
    for (struct ticket *ticket = tickets; ticket; ticket = ticket->next) {
        if (!ticket->building)
            continue;
        teach_similar(ticket);
        if (ticket->unproven && now_ms() - ticket->grew_ms >= STEADY_MS) {
            mark_proven(ticket);
            vouch_for_similar(ticket);
        }
    }
}

/* ---- Places ---- */

bool ticket_enqueue(struct ticket *ticket, enum queue_end end)
{
    struct estimate estimate = estimate_expect(ticket->likeness, ticket->program);
    ticket->exact = estimate.exact;
    if (estimate.exact)
        mark_proven(ticket);
    expect_at_least(ticket, estimate.memory, estimate.cost_ms);
    for (struct queue_item *item = queue.running; item; item = item->next) {
        const struct ticket *example = container_of(item, struct ticket, item);
        if (example->building && takes_after(ticket, example))
            expect_at_least(ticket, example->peak, elapsed_ms(example));
    }
    return queue_add(&queue, &ticket->item, end);
}

void ticket_withdraw(struct ticket *ticket)
{
    queue_remove(&queue, &ticket->item);
    ticket->building = false;
    ticket->in_use = 0;
}

void *pool_admit(void)
{
    struct queue_limits limits = pool_limits();
    struct queue_item *item = queue_next(&queue, &limits);
    if (!item)
        return NULL;
    queue_start(&queue, item);
    return container_of(item, struct ticket, item)->owner;
}

bool ticket_can_lend(const struct ticket *ticket)
{
    return ticket->building && !ticket->item.borrower;
}

void ticket_lend(struct ticket *lender, struct ticket *borrower)
{
    queue_lend(&queue, &lender->item, &borrower->item);
}

bool ticket_isolate(struct ticket *ticket)
{
    bool was_alone = ticket->item.alone;
    ticket->item.alone = true;
    return !was_alone;
}

/* ---- What builds show ---- */

void ticket_note_start(struct ticket *ticket, bool stoppable)
{
    assert(ticket->item.state == QUEUE_RUNNING || ticket->item.state == QUEUE_BORROWING);
    ticket->building = true;
    ticket->stoppable = stoppable;
    ticket->started_ms = ticket->grew_ms = now_ms();
    ticket->peak = ticket->peak_when_grown = 0;
}

void ticket_note_memory(struct ticket *ticket, uint64_t memory)
{
    ticket->in_use = MIN(memory, UINT64_C(1) << 48); /* a client's claim must not overflow a sum */
    ticket->peak = MAX(ticket->peak, ticket->in_use);
    if (ticket->peak > ticket->peak_when_grown + ticket->peak_when_grown / 16) {
        ticket->peak_when_grown = ticket->peak;
        ticket->grew_ms = now_ms();
    }
    if (ticket->in_use > ticket->item.memory) {
        expect_at_least(ticket, ticket->in_use, 0);
        teach_similar(ticket);
    }
}

void ticket_note_end(struct ticket *ticket, uint64_t peak, bool succeeded)
{
    ticket->peak = MAX(ticket->peak, peak);
    /* A build that failed early says nothing of what the whole build needs. */
    if (succeeded || ticket->peak >= ticket->item.memory)
        estimate_record(ticket->likeness, ticket->peak, elapsed_ms(ticket));
    if (succeeded)
        vouch_for_similar(ticket);
    expect_at_least(ticket, ticket->peak, 0);
}

uint64_t ticket_memory(const struct ticket *ticket)
{
    return ticket->item.state == QUEUE_WAITING ? ticket->item.memory : ticket->in_use;
}

/* The youngest build that can be stopped, unless that is the oldest of all. */
void *pool_find_excess(void)
{
    uint64_t used = 0, largest = 0;
    struct ticket *youngest = NULL;
    for (struct queue_item *item = queue.running; item; item = item->next) {
        struct ticket *ticket = container_of(item, struct ticket, item);
        if (used && ticket->building && ticket->stoppable)
            youngest = ticket;
        used += ticket->in_use;
        if (ticket->stoppable)
            largest = MAX(largest, item->memory);
    }
    if (!youngest || used <= pool_limits().memory)
        return NULL;
    expect_at_least(youngest, largest, 0);
    return youngest->owner;
}
