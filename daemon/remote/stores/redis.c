#include "daemon/remote/stores/redis.h"

#include "base/clock.h"
#include "base/text.h"
#include "daemon/remote/stores/resp.h"

/* Each script may be sent twice, and none changes a lease that has passed to another node. */
#define TAKE                                             \
    "local holder = redis.call('GET', KEYS[1]) "         \
    "if holder and holder ~= ARGV[1] then return 0 end " \
    "redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) return 1"
#define IF_OURS "if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end "
#define RENEW IF_OURS "return redis.call('PEXPIRE', KEYS[1], ARGV[2])"
#define RELEASE \
    IF_OURS "redis.call('DEL', KEYS[1]) redis.call('PUBLISH', ARGV[2], ARGV[3]) return 1"

static redisReply *send_request(const struct remote_store *store, struct remote_conn *conn,
                                const struct remote_request *request, struct error *error)
{
    struct deadline deadline = {.at = request->deadline, .cancel = -1};
    const char *prefix = store->url.prefix, *name = request->name.text;
    bytes_t body = request->body;
    if (!resp_connect(conn, store, deadline, error))
        return NULL;
    if (request->kind == REMOTE_GET)
        return resp_command(conn, deadline, error, "GET %s%s", prefix, name);
    if (request->kind == REMOTE_PUT)
        return resp_command(conn, deadline, error,
                            store->expiry_ms && !request->keep ? "SET %s%s %b PX %lld"
                                                               : "SET %s%s %b",
                            prefix, name, body.data, body.len, (long long)store->expiry_ms);
    if (request->kind == REMOTE_DELETE)
        return resp_command(conn, deadline, error, "DEL %s%s", prefix, name);
    if (request->kind == REMOTE_RELEASE)
        return resp_command(conn, deadline, error, "EVAL %s 1 %s%s %b %sreleased %s", RELEASE,
                            prefix, name, body.data, body.len, prefix, name);
    return resp_command(conn, deadline, error, "EVAL %s 1 %s%s %b %lld",
                        request->kind == REMOTE_LEASE ? TAKE : RENEW, prefix, name, body.data,
                        body.len, (long long)request->lifetime);
}

bool redis_send(const struct remote_store *store, struct remote_conn *conn,
                struct remote_request *request, struct error *error)
{
    redisReply *reply = send_request(store, conn, request, error);
    if (!reply) {
        request->transient = error->code == ERR_DAEMON;
        if (request->transient && starts_with(store->url.base, "https:") && !store->tls.client_cert)
            error_prefix(error, "without remote-client-cert");
        return false;
    }
    bool expected;
    if (request->kind == REMOTE_GET) {
        request->found = reply->type == REDIS_REPLY_STRING;
        expected = request->found || reply->type == REDIS_REPLY_NIL;
        if (request->found)
            buf_add(request->reply, reply->str, reply->len);
    } else if (request->kind == REMOTE_PUT) {
        expected = reply->type == REDIS_REPLY_STATUS;
    } else {
        expected = reply->type == REDIS_REPLY_INTEGER;
        request->held = reply->integer == 1;
    }
    freeReplyObject(reply);
    if (request->reply && request->reply->failed)
        return fail_memory(error);
    if (!expected)
        return fail(error, ERR_PROTOCOL, "its answer has the wrong type");
    return true;
}

static redisReply *subscribe(const struct remote_store *store, struct remote_conn *conn,
                             struct deadline deadline, struct error *error)
{
    if (!resp_connect(conn, store, deadline, error))
        return NULL;
    return resp_command(conn, deadline, error, "SUBSCRIBE %sreleased", store->url.prefix);
}

bool redis_try_listening(const struct remote_store *store, struct error *error)
{
    struct deadline deadline = {.at = now_ms() + store->timeout_ms, .cancel = -1};
    struct remote_conn *conn = remote_conn_new();
    if (!conn)
        return fail_memory(error);
    redisReply *reply = subscribe(store, conn, deadline, error);
    bool ok = reply;
    freeReplyObject(reply);
    remote_conn_free(conn);
    return ok;
}

void redis_listen(const struct remote_store *store, int stop, void (*on_release)(const char *name))
{
    struct error ignored; /* waiting look-ups also poll on a timer */
    struct deadline deadline = {.at = now_ms() + store->timeout_ms, .cancel = stop};
    struct remote_conn *conn = remote_conn_new();
    if (!conn)
        return;
    redisReply *reply = subscribe(store, conn, deadline, &ignored);
    deadline.at = INT64_MAX;
    for (; reply; reply = resp_receive(conn, deadline, &ignored)) {
        if (reply->type == REDIS_REPLY_ARRAY && reply->elements == 3)
            on_release(reply->element[2]->type == REDIS_REPLY_STRING ? reply->element[2]->str
                                                                     : NULL);
        freeReplyObject(reply);
    }
    remote_conn_free(conn);
}
