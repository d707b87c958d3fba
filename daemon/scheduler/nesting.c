#include "daemon/scheduler/nesting.h"

#include "base/clock.h"

#include <assert.h>
#include <utlist.h>

static struct work *in_progress;
static struct wait *waits; /* the oldest first */
static size_t under_runner_count;
static uint64_t visits;

void work_begin(struct work *work, enum builder_kind kind, struct origin origin)
{
    assert(!work->prev);
    work->builder = (struct builder){.kind = kind, .origin = origin};
    DL_APPEND(in_progress, work);
}

void work_end(struct work *work)
{
    if (work->prev)
        DL_DELETE(in_progress, work);
    work->prev = NULL;
}

void wait_begin(struct wait *wait, const struct origin *origin, struct work *work)
{
    *wait = (struct wait){.origin = origin, .work = work, .since_ms = now_ms()};
    for (const struct work *other = in_progress; other; other = other->next)
        if (other->builder.kind != BUILDER_THREAD &&
            relation_of(origin, &other->builder) != RELATION_NONE)
            wait->under_runner = true;
    under_runner_count += wait->under_runner;
    DL_APPEND(waits, wait);
}

void wait_end(struct wait *wait)
{
    under_runner_count -= wait->under_runner;
    DL_DELETE(waits, wait);
}

static enum relation relation_to(const struct wait *wait, const struct work *work)
{
    if (work->builder.kind != BUILDER_THREAD && !wait->under_runner)
        return RELATION_NONE;
    return relation_of(wait->origin, &work->builder);
}

bool nesting_is_recursive(const struct origin *origin, const struct digest *key)
{
    for (const struct work *work = in_progress; work; work = work->next)
        if (digest_equal(work->key, key) && relation_of(origin, &work->builder) == RELATION_INSIDE)
            return true;
    return false;
}

bool nesting_is_within_probe(const struct origin *origin)
{
    for (const struct work *work = in_progress; work; work = work->next)
        if (work->probe && relation_of(origin, &work->builder) >= RELATION_CHILD)
            return true;
    return false;
}

struct wait *nesting_find_borrower(const struct work *lender)
{
    if (!lender->prev || (lender->builder.kind != BUILDER_THREAD && !under_runner_count))
        return NULL;
    struct wait *closest = NULL;
    enum relation closest_relation = RELATION_NONE;
    for (struct wait *wait = waits; wait; wait = wait->next) {
        enum relation relation = wait->work->queued ? relation_to(wait, lender) : RELATION_NONE;
        if (relation > closest_relation && builder_lends_to(&lender->builder, relation)) {
            closest = wait;
            closest_relation = relation;
        }
    }
    return closest;
}

static bool holds_up(const struct wait *wait, const struct work *work, int64_t now)
{
    return builder_waits_for(&work->builder, relation_to(wait, work), now - wait->since_ms);
}

bool nesting_holds_up_a_build(const struct wait *wait)
{
    int64_t now = now_ms();
    for (const struct work *work = in_progress; work; work = work->next)
        if (holds_up(wait, work, now))
            return true;
    return false;
}

static bool depends_on(struct work *work, const struct wait *target, int64_t now)
{
    if (!work->prev || work->visit == visits)
        return false;
    work->visit = visits;
    if (holds_up(target, work, now))
        return true;
    for (const struct wait *wait = waits; wait; wait = wait->next)
        if (wait->work->prev && holds_up(wait, work, now) && depends_on(wait->work, target, now))
            return true;
    return false;
}

bool nesting_is_cycle(const struct wait *wait)
{
    visits++;
    return nesting_holds_up_a_build(wait) && depends_on(wait->work, wait, now_ms());
}
