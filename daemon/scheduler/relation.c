#include "daemon/scheduler/relation.h"

#include <string.h>

enum {
    NEVER = -1
};

/* The seconds that a builder must have spent in one activity, in the order of Wire__Activity:
 * unknown, working, sleeping, joining, locked, blocked. A wrong loan costs one build too many at
 * once, and a wrong guess of a wait costs a duplicate build, so loans come sooner. */
static const int seconds_until_loan[][ACTIVITIES] = {
    [RELATION_NONE] = {NEVER, NEVER, NEVER, NEVER, NEVER, NEVER},
    [RELATION_STRANGER] = {NEVER, NEVER, 60, NEVER, 60, 60},
    [RELATION_STRAY] = {60, NEVER, 5, 30, 3, 3},
    [RELATION_THREAD] = {5, 300, 5, 1, 1, 5},
    [RELATION_JOB] = {0},
    [RELATION_CHILD] = {0},
    [RELATION_INSIDE] = {0},
};

static const int seconds_until_wait[][ACTIVITIES] = {
    [RELATION_NONE] = {NEVER, NEVER, NEVER, NEVER, NEVER, NEVER},
    [RELATION_STRANGER] = {NEVER, NEVER, NEVER, NEVER, NEVER, NEVER},
    [RELATION_STRAY] = {NEVER, NEVER, 30, NEVER, 15, 15},
    [RELATION_THREAD] = {60, 600, 15, 30, 4, 15},
    [RELATION_JOB] = {60, 600, 15, 30, 4, 4},
    [RELATION_CHILD] = {60, 600, 15, 30, 4, 4},
    [RELATION_INSIDE] = {0},
};

/* 0 if `pid` is the origin's own process, 1 for its parent, and so on; else -1. */
static int generation_of(const struct origin *origin, uint32_t pid)
{
    for (size_t i = 0; i < origin->lineage_count; i++)
        if (origin->lineage[i] == pid)
            return (int)i;
    return -1;
}

static enum relation relation_in_process(const struct origin *request,
                                         const struct builder *builder)
{
    if (builder->kind != BUILDER_THREAD)
        return RELATION_NONE;
    if (request->thread != builder->origin.thread)
        return RELATION_THREAD;
    return request->blocking ? RELATION_INSIDE : RELATION_JOB;
}

/* A launcher may have children from before its exec(), and a program may run several builds. */
static enum relation relation_of_descendant(const struct origin *request,
                                            const struct builder *builder)
{
    if (builder->kind == BUILDER_RUNNER || (builder->kind == BUILDER_LAUNCHER && request->in_build))
        return RELATION_INSIDE;
    return RELATION_CHILD;
}

enum relation relation_of(const struct origin *request, const struct builder *builder)
{
    const struct origin *own = &builder->origin;
    bool same_user = request->user == own->user;
    bool same_namespace = request->pid_namespace == own->pid_namespace;
    if (own->lineage_count && same_namespace && (same_user || request->verified)) {
        int generation = generation_of(request, own->lineage[0]);
        if (generation == 0)
            return relation_in_process(request, builder);
        if (generation > 0)
            return relation_of_descendant(request, builder);
    }
    /* A runner adopts its orphans, so only a namespace can hide one of its descendants. */
    if (builder->kind != BUILDER_THREAD)
        return same_user && !same_namespace && request->in_build ? RELATION_CHILD : RELATION_NONE;
    bool orphaned = request->orphan && generation_of(own, request->orphan) < 0;
    return same_user && (orphaned || !same_namespace) ? RELATION_STRAY : RELATION_STRANGER;
}

void builder_note_activity(struct builder *builder, Wire__Activity activity, int64_t ms)
{
    if ((unsigned)activity >= ACTIVITIES)
        activity = WIRE__ACTIVITY__ACTIVITY_UNKNOWN;
    int64_t spent = builder->spent_ms[activity] + ms;
    if (activity == WIRE__ACTIVITY__ACTIVITY_WORKING)
        memset(builder->spent_ms, 0, sizeof builder->spent_ms);
    builder->spent_ms[activity] = spent;
}

static bool has_spent(const struct builder *builder, const int *seconds, int64_t at_most_ms)
{
    for (size_t i = 0; i < ACTIVITIES; i++) {
        int64_t needed = seconds[i] * INT64_C(1000);
        if (seconds[i] != NEVER && builder->spent_ms[i] >= needed && at_most_ms >= needed)
            return true;
    }
    return false;
}

bool builder_lends_to(const struct builder *builder, enum relation relation)
{
    return has_spent(builder, seconds_until_loan[relation], INT64_MAX);
}

bool builder_waits_for(const struct builder *builder, enum relation relation, int64_t age_ms)
{
    return has_spent(builder, seconds_until_wait[relation], age_ms);
}
