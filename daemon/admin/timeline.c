/* The method "timeline". */
#include "daemon/history/timeline.h"
#include "daemon/admin/call.h"

void call_timeline(struct admin_call *call, const Admin__Empty *body)
{
    (void)body;
    Admin__Timeline reply = ADMIN__TIMELINE__INIT;
    for (size_t i = 0; i < timeline_count(); i++) {
        struct timeline_span *span = timeline_at(i);
        if (!access_may_see(&call->peer, span->scope))
            continue;
        Admin__Span *message = call_message(call, &admin__span__descriptor);
        if (!message)
            break;
        message->what = span->what;
        message->label = span->label;
        message->key = bytes_of(&span->key, DIGEST_SIZE);
        message->start_us = span->start;
        message->duration_us = span->end > span->start ? span->end - span->start : 0;
        message->pid = span->pid;
        message->job = span->job;
        ARENA_PUSH(&call->arena, reply.spans, reply.n_spans, message);
    }
    call_reply(call, &reply.base, NULL);
}
