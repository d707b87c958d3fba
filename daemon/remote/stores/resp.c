#include "daemon/remote/stores/resp.h"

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
        int status = redisReaderFeed(conn->reader, block, size);
        if (status == REDIS_OK)
            status = redisReaderGetReply(conn->reader, (void **)&reply);
        if (status != REDIS_OK || (!reply && total > MAX_OBJECT_BYTES + sizeof block)) {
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
    /* The message is cut at the first quote: Redis quotes arguments, such as a password. */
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
    if (total < 0) {
        *error = out_of_memory;
        return NULL;
    }
    bool ok = true;
    for (size_t sent = 0, size; ok && sent < (size_t)total; sent += size) {
        size = 0;
        CURLcode result = curl_easy_send(conn->curl, command + sent, total - sent, &size);
        if (!size)
            ok = wait_for(conn, result, POLLOUT, deadline, error);
    }
    redisFreeCommand(command);
    if (!ok)
        return NULL;
    return resp_receive(conn, deadline, error);
}

/* Frees `reply`. */
static bool succeeded(redisReply *reply)
{
    bool ok = reply;
    freeReplyObject(reply);
    return ok;
}

static bool log_in(struct remote_conn *conn, const struct remote_url *url, struct deadline deadline,
                   struct error *error)
{
    if (url->user)
        return succeeded(
            resp_command(conn, deadline, error, "AUTH %s %s", url->user, url->password));
    return succeeded(resp_command(conn, deadline, error, "AUTH %s", url->password));
}

bool resp_connect(struct remote_conn *conn, const struct remote_store *store,
                  struct deadline deadline, struct error *error)
{
    const struct remote_url *url = &store->url;
    if (conn->reader)
        return true;
    remote_conn_prepare(conn, url->base, store->ca_file, deadline.at);
    curl_easy_setopt(conn->curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(conn->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(conn->curl, CURLOPT_SSL_ENABLE_ALPN, 0L);
    CURLcode result = curl_easy_perform(conn->curl);
    if (!result)
        result = curl_easy_getinfo(conn->curl, CURLINFO_ACTIVESOCKET, &conn->socket);
    if (result)
        return fail(error, ERR_SYSTEM, "%s",
                    *conn->curl_error ? conn->curl_error : curl_easy_strerror(result));
    conn->reader = redisReaderCreate();
    if (!conn->reader)
        return fail_memory(error);
    if (url->password && !log_in(conn, url, deadline, error))
        return fail_within(error, "log in");
    if (!url->database)
        return true;
    return succeeded(resp_command(conn, deadline, error, "SELECT %s", url->database));
}
