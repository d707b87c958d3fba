#include "client/lib/api/call.h"

#include "base/clock.h"

enum {
    USUAL_TIMEOUT_MS = 60 * 1000
};

static struct link *new_link(kc_client *client, bool may_start, struct deadline deadline,
                             struct error *error)
{
    struct address address;
    return client_address(client, &address, error) ? dial(&address, may_start, deadline, error)
                                                   : NULL;
}

static void *call_on(struct link *link, const struct call *call, struct arena *arena,
                     struct deadline deadline, struct error *error)
{
    Wire__Call message = WIRE__CALL__INIT;
    message.method = (char *)call->method;
    message.body = message_pack(arena, call->body);
    message.descriptors = call->send ? call->send->count : 0;
    if ((arena->failed && !fail_memory(error)) ||
        !link_send(link, &message.base, call->send, deadline, error))
        return NULL;
    Wire__Frame *frame = link_receive(link, arena, deadline, error);
    struct descriptors unwanted = {0};
    if (!frame ||
        (frame->body_case != WIRE__FRAME__BODY_REPLY && !link_unexpected(link, frame, error)) ||
        !channel_take_descriptors(&link->channel, frame->reply->descriptors,
                                  call->receive ? call->receive : &unwanted, error))
        return NULL;
    descriptors_close(&unwanted);
    void *reply = message_unpack(arena, call->reply_type, frame->reply->body);
    if (!reply)
        error_set(error, ERR_PROTOCOL, "the reply to '%s' is malformed", call->method);
    return reply;
}

void *client_call(kc_client *client, const struct call *call, struct arena *arena,
                  struct error *error)
{
    struct deadline deadline = {now_ms() + (call->timeout_ms ? call->timeout_ms : USUAL_TIMEOUT_MS),
                                -1};
    if (!client) {
        *error = out_of_memory;
        return NULL;
    }
    for (;;) {
        struct link *reused = client_reuse(client);
        struct link *link = reused ? reused : new_link(client, !call->no_start, deadline, error);
        if (!link)
            return NULL;
        void *reply = call_on(link, call, arena, deadline, error);
        bool lost = !reply && link->broken && error->code == ERR_DAEMON;
        if (!reply && link->broken && (lost || error->code == ERR_TIMEOUT))
            error_prefix(error, "the daemon did not answer");
        client_put(client, link, false);
        if (!lost || !reused)
            return reply;
    }
}

void client_count_bypass(kc_client *client, const Wire__Uncached *uncached)
{
    struct deadline none = {now_ms(), -1};
    struct error ignored;
    struct link *link = client ? client_reuse(client) : NULL;
    if (!client || (!link && !(link = new_link(client, false, none, &ignored))))
        return;
    Wire__Bypass bypass = WIRE__BYPASS__INIT;
    bypass.uncached = (Wire__Uncached *)uncached;
    link_send(link, &bypass.base, NULL, none, &ignored);
    client_put(client, link, false);
}
