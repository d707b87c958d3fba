#include "daemon/remote/stores/resp.h"

#include "base/clock.h"
#include "base/text.h"

#include <ctype.h>
#include <poll.h>

#define QUOTES "'`\""

static bool wait_for(struct remote_conn *conn, CURLcode result, short events,
                     struct deadline deadline, struct error *error)
{
    if (result != CURLE_AGAIN)
        return fail(error, ERR_DAEMON, "the connection was lost%s%s", *conn->curl_error ? ": " : "",
                    conn->curl_error);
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
    /* Of a command that it does not know, Redis repeats the arguments, such as a password. */
    const char *arguments = strstr(reply->str, ", with args");
    int size = arguments ? (int)(arguments - reply->str) : (int)reply->len;
    error_set(error, ERR_DENIED, "%.*s", size, reply->str);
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

/* A server that only speaks Redis's protocol may quote the password in words of its own. */
static void cut_at_quotation(char *message)
{
    for (char *at = strpbrk(message, QUOTES); at; at = strpbrk(at + 1, QUOTES)) {
        bool apostrophe = at > message && isalpha((unsigned char)at[-1]);
        if (!apostrophe) {
            *at = '\0';
            return;
        }
    }
}

static bool log_in(struct remote_conn *conn, const struct remote_url *url, struct deadline deadline,
                   struct error *error)
{
    redisReply *reply;
    if (url->user)
        reply = resp_command(conn, deadline, error, "AUTH %s %s", url->user, url->password);
    else
        reply = resp_command(conn, deadline, error, "AUTH %s", url->password);
    if (!reply && error->code == ERR_DENIED)
        cut_at_quotation(error->message);
    return succeeded(reply);
}

bool resp_connect(struct remote_conn *conn, const struct remote_store *store,
                  struct deadline deadline, struct error *error)
{
    const struct remote_url *url = &store->url;
    if (conn->reader)
        return true;
    remote_conn_prepare(conn, url->base, &store->tls, deadline.at);
    curl_easy_setopt(conn->curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(conn->curl, CURLOPT_SSL_ENABLE_ALPN, 0L);
    CURLcode result = curl_easy_perform(conn->curl);
    if (!result)
        result = curl_easy_getinfo(conn->curl, CURLINFO_ACTIVESOCKET, &conn->socket);
    if (result)
        return remote_conn_fail(conn, result, error);
    conn->reader = redisReaderCreate();
    if (!conn->reader)
        return fail_memory(error);
    if (url->password && !log_in(conn, url, deadline, error))
        return fail_within(error, "log in");
    if (!url->database)
        return true;
    return succeeded(resp_command(conn, deadline, error, "SELECT %s", url->database));
}
