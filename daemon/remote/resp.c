#include "daemon/remote/resp.h"

#include "base/clock.h"
#include "base/text.h"

#include <poll.h>

static bool wait_for(struct remote_conn *conn, CURLcode result, short events,
                     struct deadline deadline, struct error *error)
{
    if (result != CURLE_AGAIN)
        return fail(error, ERR_DAEMON, "the connection was lost");
    return deadline_wait(deadline, conn->socket, events, error);
}

redisReply *resp_receive(struct remote_conn *conn, struct deadline deadline, struct error *error)
{
    char block[64 * 1024];
    redisReply *reply = NULL;
    for (size_t total = 0, size = 0;; total += size) {
        if (redisReaderFeed(conn->reader, block, size) ||
            redisReaderGetReply(conn->reader, (void **)&reply) ||
            (!reply && total > MAX_OBJECT_BYTES + sizeof block)) {
            error_set(error, ERR_PROTOCOL, "its answer is not Redis's, or is too long");
            return NULL;
        }
        if (reply)
            break;
        size = 0;
        CURLcode result = curl_easy_recv(conn->curl, block, sizeof block, &size);
        if (!size && !wait_for(conn, result, POLLIN, deadline, error))
            return NULL;
    }
    if (reply->type != REDIS_REPLY_ERROR)
        return reply;
    /* What a server quotes is the command's arguments, such as a password. */
    error_set(error, ERR_DENIED, "%.*s", (int)strcspn(reply->str, "'`\""), reply->str);
    freeReplyObject(reply);
    return NULL;
}

redisReply *resp_command(struct remote_conn *conn, struct deadline deadline, struct error *error,
                         const char *format, ...)
{
    char *command = NULL;
    va_list args;
    va_start(args, format);
    int total = redisvFormatCommand(&command, format, args);
    va_end(args);
    bool ok = total >= 0 || fail_memory(error);
    for (size_t sent = 0, size; ok && sent < (size_t)total; sent += size) {
        size = 0;
        CURLcode result = curl_easy_send(conn->curl, command + sent, total - sent, &size);
        ok = size || wait_for(conn, result, POLLOUT, deadline, error);
    }
    redisFreeCommand(command);
    return ok ? resp_receive(conn, deadline, error) : NULL;
}

static bool succeeded(redisReply *reply)
{
    bool ok = reply;
    freeReplyObject(reply);
    return ok;
}

bool resp_connect(struct remote_conn *conn, const struct remote_store *store,
                  struct deadline deadline, struct error *error)
{
    const struct remote_url *place = &store->place;
    if (conn->reader)
        return true;
    remote_conn_prepare(conn, store, place->url, deadline.at);
    curl_easy_setopt(conn->curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(conn->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(conn->curl, CURLOPT_SSL_ENABLE_ALPN, 0L);
    CURLcode result = curl_easy_perform(conn->curl);
    if (result || (result = curl_easy_getinfo(conn->curl, CURLINFO_ACTIVESOCKET, &conn->socket)))
        return fail(error, ERR_SYSTEM, "%s",
                    *conn->cause ? conn->cause : curl_easy_strerror(result));
    if (!(conn->reader = redisReaderCreate()))
        return fail_memory(error);
    if (place->password &&
        !succeeded(place->user ? resp_command(conn, deadline, error, "AUTH %s %s", place->user,
                                              place->password)
                               : resp_command(conn, deadline, error, "AUTH %s", place->password)))
        return fail_within(error, "log in");
    return !place->database ||
           succeeded(resp_command(conn, deadline, error, "SELECT %s", place->database));
}
