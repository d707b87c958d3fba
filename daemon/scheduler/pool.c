#include "daemon/scheduler/pool.h"

#include "base/clock.h"
#include "base/container_of.h"
#include "base/resources.h"
#include "daemon/core/settings.h"
#include "daemon/scheduler/estimate.h"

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

struct admission {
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

    struct admission *prev, *next;
};

static struct admission *admissions; /* the oldest first */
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

struct admission *admission_new(uint64_t user, const char *scope, const char *program,
                                const char *label, void *owner)
{
    struct admission *admission = malloc(sizeof *admission);
    if (!admission)
        return NULL;
    *admission = (struct admission){.item = {.user = user, .arrived_ms = now_ms()},
                                    .owner = owner,
                                    .program = program,
                                    .likeness = likeness_of(scope, program, label),
                                    .unproven = true};
    DL_APPEND(admissions, admission);
    return admission;
}

void admission_free(struct admission *admission)
{
    if (!admission)
        return;
    assert(admission->item.state == QUEUE_OUTSIDE);
    DL_DELETE(admissions, admission);
    free(admission);
}

/* ---- Expectations ---- */

/* A build that is expected to need the whole budget runs alone, and no sum can overflow. */
static void expect_at_least(struct admission *admission, uint64_t memory, uint64_t cost_ms)
{
    struct queue_item *item = &admission->item;
    uint64_t budget = pool_limits().memory;
    item->memory = MAX(item->memory, MIN(memory, budget));
    item->cost_ms = MAX(item->cost_ms, cost_ms);
    item->margin = 0;
    if (admission->unproven)
        item->margin =
            item->memory < UNPROVEN_MEMORY / 2 ? UNPROVEN_MEMORY - item->memory : item->memory;
}

/* Whether what the build of `example` shows is the best evidence of what `admission` will need. */
static bool takes_after(const struct admission *admission, const struct admission *example)
{
    if (admission->exact)
        return admission->likeness.label == example->likeness.label;
    return admission->likeness.program == example->likeness.program;
}

static uint64_t elapsed_ms(const struct admission *admission)
{
    return now_ms() - admission->started_ms;
}

/* Memory counts only for builds that have not started, since the others report their own. */
static void teach_similar(const struct admission *example)
{
    uint64_t elapsed = elapsed_ms(example);
    for (struct admission *other = admissions; other; other = other->next)
        if (other->item.state != QUEUE_OUTSIDE && takes_after(other, example))
            expect_at_least(other, other->building ? 0 : example->peak, elapsed);
}

static void mark_proven(struct admission *admission)
{
    admission->unproven = false;
    admission->item.margin = 0;
}

static void vouch_for_similar(const struct admission *example)
{
    size_t count = 0;
    for (struct admission *other = admissions; other && count < VOUCHED_FOR; other = other->next) {
        if (other->item.state == QUEUE_WAITING && other->unproven && takes_after(other, example)) {
            mark_proven(other);
            count++;
        }
    }
}

void pool_tick(void)
{
    for (struct admission *admission = admissions; admission; admission = admission->next) {
        if (!admission->building)
            continue;
        teach_similar(admission);
        if (admission->unproven && now_ms() - admission->grew_ms >= STEADY_MS) {
            mark_proven(admission);
            vouch_for_similar(admission);
        }
    }
}

/* ---- Places ---- */

bool admission_enqueue(struct admission *admission, enum queue_end end)
{
    struct estimate estimate = estimate_expect(admission->likeness, admission->program);
    admission->exact = estimate.exact;
    if (estimate.exact)
        mark_proven(admission);
    expect_at_least(admission, estimate.memory, estimate.cost_ms);
    for (struct queue_item *item = queue.running; item; item = item->next) {
        const struct admission *example = container_of(item, struct admission, item);
        if (example->building && takes_after(admission, example))
            expect_at_least(admission, example->peak, elapsed_ms(example));
    }
    return queue_add(&queue, &admission->item, end);
}

void admission_withdraw(struct admission *admission)
{
    queue_remove(&queue, &admission->item);
    admission->building = false;
    admission->in_use = 0;
}

void *pool_admit(void)
{
    struct queue_limits limits = pool_limits();
    struct queue_item *item = queue_next(&queue, &limits);
    if (!item)
        return NULL;
    queue_start(&queue, item);
    return container_of(item, struct admission, item)->owner;
}

bool admission_can_lend(const struct admission *admission)
{
    return admission->building && !admission->item.borrower;
}

void admission_lend(struct admission *lender, struct admission *borrower)
{
    queue_lend(&queue, &lender->item, &borrower->item);
}

bool admission_isolate(struct admission *admission)
{
    bool was_alone = admission->item.alone;
    admission->item.alone = true;
    return !was_alone;
}

/* ---- What builds show ---- */

void admission_note_start(struct admission *admission, bool stoppable)
{
    assert(admission->item.state == QUEUE_RUNNING || admission->item.state == QUEUE_BORROWING);
    admission->building = true;
    admission->stoppable = stoppable;
    admission->started_ms = admission->grew_ms = now_ms();
    admission->peak = admission->peak_when_grown = 0;
}

void admission_note_memory(struct admission *admission, uint64_t memory)
{
    admission->in_use =
        MIN(memory, UINT64_C(1) << 48); /* a client's claim must not overflow a sum */
    admission->peak = MAX(admission->peak, admission->in_use);
    if (admission->peak > admission->peak_when_grown + admission->peak_when_grown / 16) {
        admission->peak_when_grown = admission->peak;
        admission->grew_ms = now_ms();
    }
    if (admission->in_use > admission->item.memory) {
        expect_at_least(admission, admission->in_use, 0);
        teach_similar(admission);
    }
}

void admission_note_end(struct admission *admission, uint64_t peak, bool succeeded)
{
    admission->peak = MAX(admission->peak, peak);
    /* A build that failed early says nothing of what the whole build needs. */
    if (succeeded || admission->peak >= admission->item.memory)
        estimate_record(admission->likeness, admission->peak, elapsed_ms(admission));
    if (succeeded)
        vouch_for_similar(admission);
    expect_at_least(admission, admission->peak, 0);
}

uint64_t admission_memory(const struct admission *admission)
{
    return admission->item.state == QUEUE_WAITING ? admission->item.memory : admission->in_use;
}

/* The youngest build that can be stopped, unless that is the oldest of all. */
void *pool_find_excess(void)
{
    uint64_t used = 0, largest = 0;
    struct admission *youngest = NULL;
    for (struct queue_item *item = queue.running; item; item = item->next) {
        struct admission *admission = container_of(item, struct admission, item);
        if (used && admission->building && admission->stoppable)
            youngest = admission;
        used += admission->in_use;
        if (admission->stoppable)
            largest = MAX(largest, item->memory);
    }
    if (!youngest || used <= pool_limits().memory)
        return NULL;
    expect_at_least(youngest, largest, 0);
    return youngest->owner;
}
