#include "daemon/history/timeline.h"

#include "base/clock.h"
#include "daemon/admin/call.h"

#include <stdio.h>

enum {
    SPANS = 8192
};

static struct span {
    char *what;
    int64_t start, end;
    uint64_t job;
    pid_t pid;
    struct digest key;
    char scope[SCOPE_SIZE], label[80];
} spans[SPANS];
static size_t added;

int64_t timeline_now(void)
{
    return clock_ns(CLOCK_REALTIME) / 1000;
}

void timeline_add(char *what, int64_t start, const struct peer *peer, const struct digest *key,
                  const char *label, uint64_t job)
{
    struct span *span = &spans[added++ % SPANS];
    *span = (struct span){what, start, timeline_now(), job, peer->pid, *key};
    memcpy(span->scope, peer->scope, SCOPE_SIZE);
    snprintf(span->label, sizeof span->label, "%s", label);
}

void call_timeline(struct call *call, const Admin__Empty *body)
{
    (void)body;
    Admin__Timeline timeline = ADMIN__TIMELINE__INIT;
    for (size_t i = added > SPANS ? added - SPANS : 0; i < added; i++) {
        struct span *span = &spans[i % SPANS];
        Admin__Span *told = access_may_see(&call->peer, span->scope)
                                ? call_message(call, &admin__span__descriptor)
                                : NULL;
        if (!told)
            continue;
        told->what = span->what;
        told->label = span->label;
        told->key = bytes_of(&span->key, DIGEST_SIZE);
        told->start_us = span->start;
        told->duration_us = span->end > span->start ? span->end - span->start : 0;
        told->pid = span->pid;
        told->job = span->job;
        ARENA_PUSH(&call->arena, timeline.spans, timeline.n_spans, told);
    }
    call_reply(call, &timeline.base, NULL);
}
