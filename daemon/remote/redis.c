/* Objects and leases on Redis. A lease is a key with its holder's token and an expiry. */
#include "daemon/remote/resp.h"

#include "base/clock.h"
#include "base/text.h"

/* Each may be sent twice, and none touches a lease that has passed to another. */
#define TAKE                                             \
    "local holder = redis.call('GET', KEYS[1]) "         \
    "if holder and holder ~= ARGV[1] then return 0 end " \
    "redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) return 1"
#define IF_OURS "if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end "
#define RENEW IF_OURS "return redis.call('PEXPIRE', KEYS[1], ARGV[2])"
#define RELEASE \
    IF_OURS "redis.call('DEL', KEYS[1]) redis.call('PUBLISH', ARGV[2], ARGV[3]) return 1"

static redisReply *send_request(const struct depot *depot, struct line *line,
                                const struct request *request, struct error *error)
{
    struct deadline deadline = {request->deadline, -1};
    const char *prefix = depot->place.prefix, *name = request->name.text;
    bytes_t body = request->body;
    if (!resp_connect(line, depot, deadline, error))
        return NULL;
    if (request->kind == REQUEST_GET)
        return resp_command(line, deadline, error, "GET %s%s", prefix, name);
    if (request->kind == REQUEST_PUT)
        return resp_command(line, deadline, error,
                            depot->expiry ? "SET %s%s %b PX %lld" : "SET %s%s %b", prefix, name,
                            body.data, body.len, (long long)depot->expiry);
    if (request->kind == REQUEST_RELEASE)
        return resp_command(line, deadline, error, "EVAL %s 1 %s%s %b %sreleased %s", RELEASE,
                            prefix, name, body.data, body.len, prefix, name);
    return resp_command(line, deadline, error, "EVAL %s 1 %s%s %b %lld",
                        request->kind == REQUEST_LEASE ? TAKE : RENEW, prefix, name, body.data,
                        body.len, (long long)request->lifetime);
}

bool redis_ask(const struct depot *depot, struct line *line, struct request *request,
               struct error *error)
{
    redisReply *reply = send_request(depot, line, request, error);
    if (!reply) {
        request->transient = error->code == ERR_DAEMON;
        return false;
    }
    bool expected;
    if (request->kind == REQUEST_GET) {
        request->yes = reply->type == REDIS_REPLY_STRING;
        expected = request->yes || reply->type == REDIS_REPLY_NIL;
        if (request->yes)
            buf_add(request->reply, reply->str, reply->len);
    } else {
        expected = reply->type ==
                   (request->kind == REQUEST_PUT ? REDIS_REPLY_STATUS : REDIS_REPLY_INTEGER);
        request->yes = reply->integer == 1;
    }
    freeReplyObject(reply);
    if (request->reply && request->reply->failed)
        return fail_memory(error);
    return expected || fail(error, ERR_PROTOCOL, "its answer has the wrong type");
}

void redis_listen(const struct depot *depot, int stop, void (*heard)(const char *name))
{
    struct error ignored; /* waiters also look again by the clock */
    struct deadline deadline = {now_ms() + depot->timeout, stop};
    struct line *line = line_new();
    redisReply *reply =
        line && resp_connect(line, depot, deadline, &ignored)
            ? resp_command(line, deadline, &ignored, "SUBSCRIBE %sreleased", depot->place.prefix)
            : NULL;
    deadline.at = INT64_MAX;
    for (; reply; reply = resp_receive(line, deadline, &ignored)) {
        if (reply->type == REDIS_REPLY_ARRAY && reply->elements == 3)
            heard(reply->element[2]->type == REDIS_REPLY_STRING ? reply->element[2]->str : NULL);
        freeReplyObject(reply);
    }
    line_free(line);
}
