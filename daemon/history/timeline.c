#include "daemon/history/timeline.h"

#include "base/clock.h"

#include <assert.h>
#include <stdio.h>

enum {
    SPANS = 8192
};

static struct timeline_span spans[SPANS];
static size_t added;

int64_t timeline_now(void)
{
    return clock_ns(CLOCK_REALTIME) / 1000;
}

void timeline_add(char *what, int64_t start, const struct peer *peer, const struct digest *key,
                  const char *label, uint64_t job)
{
    struct timeline_span *span = &spans[added++ % SPANS];
    *span = (struct timeline_span){.what = what,
                                   .start = start,
                                   .end = timeline_now(),
                                   .job = job,
                                   .pid = peer->pid,
                                   .key = *key};
    memcpy(span->scope, peer->scope, SCOPE_SIZE);
    snprintf(span->label, sizeof span->label, "%s", label);
}

size_t timeline_count(void)
{
    return added < SPANS ? added : SPANS;
}

struct timeline_span *timeline_at(size_t index)
{
    assert(index < timeline_count());
    return &spans[(added - timeline_count() + index) % SPANS];
}
