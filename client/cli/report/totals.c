#include "client/cli/report/totals.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_TOOLS = 64, /* the rest count only for the whole job */
    MOST_UNCACHED_GROUPS = 16
};

bool event_is_request(const Journal__Event *event)
{
    return strcmp(event->tool, JOURNAL_BYTECODE) != 0;
}

static void count_event(struct tool_totals *totals, const Journal__Event *event)
{
    switch (event->outcome) {
    case JOURNAL__EVENT__OUTCOME__HIT:
        totals->hits++;
        totals->spare_hits += !event->cost_ms;
        break;
    case JOURNAL__EVENT__OUTCOME__BUILT:
        totals->builds++;
        break;
    case JOURNAL__EVENT__OUTCOME__JOINED:
        totals->joined++;
        break;
    case JOURNAL__EVENT__OUTCOME__UNCACHED:
        totals->uncached++;
        totals->untimed += !event->duration_us;
        break;
    case JOURNAL__EVENT__OUTCOME__FAILED:
        totals->failed++;
        break;
    default:
        return;
    }
    totals->requests++;
}

static struct tool_totals total_tool(struct arena *arena, const struct past_job *job,
                                     const char *tool, struct savings *savings)
{
    struct tool_totals totals = {.tool = tool};
    struct events events = {0};
    for (size_t i = 0; i < job->events.count; i++) {
        Journal__Event *event = job->events.items[i];
        if (!event_is_request(event) || (tool && strcmp(event->tool, tool) != 0))
            continue;
        count_event(&totals, event);
        ARENA_PUSH(arena, events.items, events.count, event);
    }
    totals.waited_us = events_wall_us(events);
    totals.saved_us = savings ? savings_estimate_us(savings, events) : 0;
    return totals;
}

struct tool_totals totals_without_savings(struct arena *arena, const struct past_job *job)
{
    return total_tool(arena, job, NULL, NULL);
}

/* An adapter gives no reason's name, and only a few fixed details. */
static void group_uncached(struct arena *arena, struct job_totals *totals,
                           const Journal__Event *event)
{
    for (size_t i = 0; i < totals->uncached_count; i++) {
        struct uncached_group *group = &totals->uncached[i];
        if (strcmp(group->tool, event->tool) != 0 || strcmp(group->reason, event->reason) != 0)
            continue;
        if (*event->reason || !strcmp(group->detail, event->detail)) {
            group->count++;
            return;
        }
    }
    struct uncached_group group = {
        .tool = event->tool, .reason = event->reason, .detail = event->detail, .count = 1};
    if (totals->uncached_count < MOST_UNCACHED_GROUPS)
        ARENA_PUSH(arena, totals->uncached, totals->uncached_count, group);
}

static int longest_wait_first(const void *a, const void *b)
{
    const struct tool_totals *one = a, *other = b;
    if (one->waited_us != other->waited_us)
        return one->waited_us < other->waited_us ? 1 : -1;
    return strcmp(one->tool, other->tool);
}

struct job_totals totals_of(struct arena *arena, const struct past_job *job,
                            struct savings *savings)
{
    struct job_totals totals = {.all = total_tool(arena, job, NULL, savings)};
    struct strings tools = {0};
    for (size_t i = 0; i < job->events.count; i++) {
        const Journal__Event *event = job->events.items[i];
        if (!event_is_request(event))
            continue;
        if (tools.count < MOST_TOOLS && !strings_contain(tools.items, tools.count, event->tool))
            strings_add(arena, &tools, event->tool);
        if (event->outcome == JOURNAL__EVENT__OUTCOME__UNCACHED)
            group_uncached(arena, &totals, event);
    }
    for (size_t i = 0; i < tools.count; i++) {
        struct tool_totals of_tool = total_tool(arena, job, tools.items[i], savings);
        ARENA_PUSH(arena, totals.tools, totals.tool_count, of_tool);
    }
    if (totals.tool_count)
        qsort(totals.tools, totals.tool_count, sizeof *totals.tools, longest_wait_first);
    return totals;
}
