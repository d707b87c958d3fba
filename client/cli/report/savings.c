#include "client/cli/report/savings.h"

#include <stdlib.h>
#include <string.h>

/* A build that a journal has. */
struct past_build {
    uint64_t key;
    uint64_t outer_key; /* of the build within which it ran, as ptxas runs within Triton's; or 0 */
    size_t job;
    bool nested, ranked;
    double share_us; /* of the wall time: two builds side by side have half of it each */
};

struct savings {
    struct arena *arena;
    struct past_build *builds; /* by key, the latest job first */
    size_t count, job;
    uint64_t cores;
};

/* The start or the end of an event. */
struct edge {
    int64_t time_us;
    size_t index;
    bool starts;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

int64_t events_wall_us(struct events events)
{
    int64_t total = 0, covered = 0;
    for (size_t i = 0; i < events.count; i++) {
        int64_t start = events.items[i]->start_us, end = event_end_us(events.items[i]);
        if (end <= covered)
            continue;
        total += end - (start > covered ? start : covered);
        covered = end;
    }
    return total;
}

static int by_time(const void *a, const void *b)
{
    const struct edge *one = a, *other = b;
    int order = ORDER(one->time_us, other->time_us);
    return order ? order : other->starts - one->starts;
}

/* Two for each event, in the order of time. NULL if there is no event, or no memory. */
static struct edge *edges_of(struct arena *arena, struct events events)
{
    struct edge *edges = events.count ? arena_array(arena, 2 * events.count, sizeof *edges) : NULL;
    if (!edges)
        return NULL;
    for (size_t i = 0; i < events.count; i++) {
        edges[2 * i] =
            (struct edge){.time_us = events.items[i]->start_us, .index = i, .starts = true};
        edges[2 * i + 1] = (struct edge){.time_us = event_end_us(events.items[i]), .index = i};
    }
    qsort(edges, 2 * events.count, sizeof *edges, by_time);
    return edges;
}

/* ---- Earlier builds ---- */

static bool runs_within(const Journal__Event *inner, const Journal__Event *outer)
{
    if (event_end_us(inner) > event_end_us(outer))
        return false;
    if (inner->pid == outer->pid)
        return inner->thread == outer->thread;
    for (size_t i = 0; i < inner->n_lineage; i++)
        if (inner->lineage[i] == outer->pid)
            return true;
    return false;
}

static void find_outer_builds(struct arena *arena, struct events events, struct past_build *builds)
{
    size_t *running = arena_array(arena, events.count, sizeof *running), count = 0;
    for (size_t i = 0; running && i < events.count; i++) {
        size_t kept = 0;
        for (size_t at = 0; at < count; at++) {
            const Journal__Event *earlier = events.items[running[at]];
            if (event_end_us(earlier) < events.items[i]->start_us)
                continue;
            running[kept++] = running[at];
            if (!builds[i].nested && runs_within(events.items[i], earlier)) {
                builds[i].nested = true;
                builds[i].outer_key = earlier->key;
            }
        }
        running[kept] = i;
        count = kept + 1;
    }
}

/* Nested builds share the time among themselves, and the others among themselves. */
static void share_time(struct arena *arena, struct events events, struct past_build *builds)
{
    const struct edge *edges = edges_of(arena, events);
    double share_so_far[2] = {0}; /* of a build that had run from the first edge on */
    size_t running[2] = {0};
    for (size_t i = 0; edges && i < 2 * events.count; i++) {
        for (size_t level = 0; i && level < 2; level++)
            if (running[level])
                share_so_far[level] +=
                    (double)(edges[i].time_us - edges[i - 1].time_us) / (double)running[level];
        struct past_build *build = &builds[edges[i].index];
        build->share_us = share_so_far[build->nested] - build->share_us;
        running[build->nested] += edges[i].starts ? 1 : -1;
    }
}

static void learn_builds(struct savings *savings, const struct past_job *job, size_t number)
{
    struct arena *arena = savings->arena;
    struct events built = {0};
    for (size_t i = 0; i < job->events.count; i++)
        if (job->events.items[i]->outcome == JOURNAL__EVENT__OUTCOME__BUILT)
            ARENA_PUSH(arena, built.items, built.count, job->events.items[i]);
    struct past_build *builds = arena_array(arena, built.count, sizeof *builds);
    if (!builds)
        return;
    for (size_t i = 0; i < built.count; i++)
        builds[i] = (struct past_build){
            .key = built.items[i]->key, .job = number, .ranked = built.items[i]->rank_plus_one};
    find_outer_builds(arena, built, builds);
    share_time(arena, built, builds);
    for (size_t i = 0; i < built.count; i++)
        ARENA_PUSH(arena, savings->builds, savings->count, builds[i]);
}

static int by_key_and_latest_job(const void *a, const void *b)
{
    const struct past_build *one = a, *other = b;
    return one->key != other->key ? ORDER(one->key, other->key) : ORDER(other->job, one->job);
}

/* Leaves each key's latest job. Ranks that each compiled one graph have a share each. */
static void keep_latest_builds(struct savings *savings)
{
    if (savings->count)
        qsort(savings->builds, savings->count, sizeof *savings->builds, by_key_and_latest_job);
    size_t kept = 0;
    for (size_t i = 0; i < savings->count; i++) {
        const struct past_build build = savings->builds[i];
        struct past_build *last = kept ? &savings->builds[kept - 1] : NULL;
        if (!last || last->key != build.key)
            savings->builds[kept++] = build;
        else if (last->job == build.job)
            last->share_us += build.share_us;
    }
    savings->count = kept;
}

struct savings *savings_new(struct arena *arena, const struct history *history,
                            const struct past_job *job, uint64_t cores)
{
    struct savings *savings = arena_alloc(arena, sizeof *savings);
    if (!savings)
        return NULL;
    *savings = (struct savings){.arena = arena, .job = job - history->jobs, .cores = cores};
    for (size_t i = 0; i <= savings->job; i++)
        learn_builds(savings, &history->jobs[i], i);
    keep_latest_builds(savings);
    return savings;
}

/* Both a struct past_build and an item of a list of keys start with the key. */
static int by_leading_key(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static const struct past_build *find_build(const struct savings *savings, uint64_t key)
{
    if (!savings->count)
        return NULL;
    return bsearch(&key, savings->builds, savings->count, sizeof *savings->builds, by_leading_key);
}

/* ---- This job's hits ---- */

/* Without the cache, a rank would have built alongside the one whose result it took. */
static bool spared_a_build(const struct savings *savings, const Journal__Event *event)
{
    if (event->outcome != JOURNAL__EVENT__OUTCOME__HIT || !event->cost_ms)
        return false;
    const struct past_build *build = find_build(savings, event->key);
    return !build || build->job != savings->job || !(build->ranked || event->rank_plus_one);
}

/* The hits that spared a build, but for those whose build's time is part of another's. */
static struct events outermost_hits(const struct savings *savings, struct events events)
{
    struct arena *arena = savings->arena;
    struct events hits = {0}, outermost = {0};
    uint64_t *keys = NULL;
    size_t count = 0;
    for (size_t i = 0; i < events.count; i++) {
        if (!spared_a_build(savings, events.items[i]))
            continue;
        ARENA_PUSH(arena, hits.items, hits.count, events.items[i]);
        ARENA_PUSH(arena, keys, count, events.items[i]->key);
    }
    if (!count)
        return outermost;
    qsort(keys, count, sizeof *keys, by_leading_key);
    for (size_t i = 0; i < hits.count; i++) {
        const struct past_build *build = find_build(savings, hits.items[i]->key);
        if (!build || !build->nested ||
            !bsearch(&build->outer_key, keys, count, sizeof *keys, by_leading_key))
            ARENA_PUSH(arena, outermost.items, outermost.count, hits.items[i]);
    }
    return outermost;
}

static int by_key_and_start(const void *a, const void *b)
{
    const Journal__Event *one = *(Journal__Event *const *)a, *other = *(Journal__Event *const *)b;
    return one->key != other->key ? ORDER(one->key, other->key)
                                  : ORDER(one->start_us, other->start_us);
}

static int by_thread_and_key(const void *a, const void *b)
{
    const Journal__Event *one = *(Journal__Event *const *)a, *other = *(Journal__Event *const *)b;
    return one->thread != other->thread ? ORDER(one->thread, other->thread)
                                        : ORDER(one->key, other->key);
}

/* A copy in another order, in which each key is left once, or once for each thread. */
static struct events distinct(struct arena *arena, struct events events,
                              int (*order)(const void *, const void *), bool by_thread)
{
    size_t size = sizeof(Journal__Event *);
    struct events copy = {.items = arena_copy(arena, events.items, events.count * size)};
    if (!copy.items)
        return copy;
    qsort(copy.items, events.count, size, order);
    for (size_t i = 0; i < events.count; i++) {
        const Journal__Event *event = copy.items[i];
        const Journal__Event *last = copy.count ? copy.items[copy.count - 1] : NULL;
        if (!last || last->key != event->key || (by_thread && last->thread != event->thread))
            copy.items[copy.count++] = copy.items[i];
    }
    return copy;
}

static double cost_us(const Journal__Event *hit)
{
    return (double)hit->cost_ms * 1000;
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

/* One thread would have built its entries one after the other. */
static double slowest_thread_us(struct arena *arena, struct events hits)
{
    hits = distinct(arena, hits, by_thread_and_key, true);
    double slowest = 0, sum = 0;
    for (size_t i = 0; i < hits.count; i++) {
        bool goes_on = i && hits.items[i - 1]->thread == hits.items[i]->thread;
        sum = (goes_on ? sum : 0) + cost_us(hits.items[i]);
        slowest = larger(slowest, sum);
    }
    return slowest;
}

/* Hits that overlap stand for builds that would have. So the builds take no longer than the
 * costliest series of hits that follow each other. */
static double costliest_series_us(struct arena *arena, struct events hits)
{
    const struct edge *edges = edges_of(arena, hits);
    double *through = arena_array(arena, hits.count, sizeof *through), ended = 0;
    for (size_t i = 0; edges && through && i < 2 * hits.count; i++) {
        size_t hit = edges[i].index;
        if (edges[i].starts)
            through[hit] = ended + cost_us(hits.items[hit]);
        else
            ended = larger(ended, through[hit]);
    }
    return ended;
}

static double as_built_before_us(const struct savings *savings, struct events hits)
{
    double sum = 0;
    for (size_t i = 0; i < hits.count; i++) {
        const struct past_build *build = find_build(savings, hits.items[i]->key);
        sum += build ? build->share_us : cost_us(hits.items[i]) / (double)savings->cores;
    }
    return sum;
}

int64_t savings_estimate_us(struct savings *savings, struct events events)
{
    struct arena *arena = savings->arena;
    struct events hits = outermost_hits(savings, events);
    if (!hits.count)
        return 0;
    struct events first_hits = distinct(arena, hits, by_key_and_start, false);
    double before = as_built_before_us(savings, first_hits);
    double at_most = costliest_series_us(arena, first_hits);
    double building = larger(slowest_thread_us(arena, hits), before < at_most ? before : at_most);
    return (int64_t)larger(building - (double)events_wall_us(hits), 0);
}
