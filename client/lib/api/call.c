#include "client/lib/api/call.h"

#include "base/clock.h"
#include "client/lib/transport/silence.h"

enum {
    USUAL_TIMEOUT_MS = 60 * 1000
};

static struct connection *new_connection(kc_client *client, bool may_start,
                                         struct deadline deadline, struct error *error)
{
    struct daemon_address address;
    if (!client_address(client, &address, error))
        return NULL;
    return connect_daemon(&address, may_start, deadline, error);
}

static void *call_on(struct connection *connection, const struct daemon_call *call,
                     struct arena *arena, struct deadline deadline, struct error *error)
{
    Wire__Call message = WIRE__CALL__INIT;
    message.method = (char *)call->method;
    message.body = message_pack(arena, call->body);
    message.descriptors = call->send ? call->send->count : 0;
    if (arena->failed) {
        *error = out_of_memory;
        return NULL;
    }
    if (!connection_send(connection, &message.base, call->send, deadline, error))
        return NULL;
    Wire__Frame *frame = connection_receive(connection, arena, deadline, error);
    struct descriptors unwanted = {0};
    if (!frame)
        return NULL;
    if (frame->body_case != WIRE__FRAME__BODY_REPLY) {
        connection_unexpected(connection, frame, error);
        return NULL;
    }
    if (!channel_take_descriptors(&connection->channel, frame->reply->descriptors,
                                  call->receive ? call->receive : &unwanted, error))
        return NULL;
    descriptors_close(&unwanted);
    void *reply = message_unpack(arena, call->reply_type, frame->reply->body);
    if (!reply)
        error_set(error, ERR_PROTOCOL, "the reply to '%s' is malformed", call->method);
    return reply;
}

void *call_daemon(kc_client *client, const struct daemon_call *call, struct arena *arena,
                  struct error *error)
{
    int timeout_ms = call->timeout_ms ? call->timeout_ms : USUAL_TIMEOUT_MS;
    struct deadline deadline = {.at = now_ms() + timeout_ms, .cancel = -1};
    if (!client) {
        *error = out_of_memory;
        return NULL;
    }
    for (;;) {
        struct connection *reused = client_reuse(client);
        struct connection *connection =
            reused ? reused : new_connection(client, !call->no_start, deadline, error);
        if (!connection)
            return NULL;
        connection->patient = true;
        void *reply = call_on(connection, call, arena, deadline, error);
        connection->patient = false;
        bool lost =
            !reply && connection->broken && error->code == ERR_DAEMON && !silence_caused(error);
        if (!reply && connection->broken && (lost || error->code == ERR_TIMEOUT))
            error_prefix(error, "the daemon did not answer");
        client_put(client, connection, false);
        if (!lost || !reused)
            return reply;
    }
}

void call_count_bypass(kc_client *client, const Wire__Uncached *uncached)
{
    struct deadline no_wait = {.at = now_ms(), .cancel = -1};
    struct error ignored;
    if (!client)
        return;
    struct connection *connection = client_reuse(client);
    if (!connection)
        connection = new_connection(client, false, no_wait, &ignored);
    if (!connection)
        return;
    Wire__Bypass bypass = WIRE__BYPASS__INIT;
    bypass.uncached = (Wire__Uncached *)uncached;
    connection_send(connection, &bypass.base, NULL, no_wait, &ignored);
    client_put(client, connection, false);
}
