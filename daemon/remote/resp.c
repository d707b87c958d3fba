#include "daemon/remote/resp.h"

#include "base/clock.h"
#include "base/text.h"

#include <poll.h>

static bool wait_for(struct line *line, CURLcode result, short events, struct deadline deadline,
                     struct error *error)
{
    if (result != CURLE_AGAIN)
        return fail(error, ERR_DAEMON, "the connection was lost");
    return deadline_wait(deadline, line->socket, events, error);
}

redisReply *resp_receive(struct line *line, struct deadline deadline, struct error *error)
{
    char block[64 * 1024];
    redisReply *reply = NULL;
    for (size_t total = 0, size = 0;; total += size) {
        if (redisReaderFeed(line->reader, block, size) ||
            redisReaderGetReply(line->reader, (void **)&reply) ||
            (!reply && total > MAX_OBJECT_BYTES + sizeof block)) {
            error_set(error, ERR_PROTOCOL, "its answer is not Redis's, or is too long");
            return NULL;
        }
        if (reply)
            break;
        size = 0;
        CURLcode result = curl_easy_recv(line->curl, block, sizeof block, &size);
        if (!size && !wait_for(line, result, POLLIN, deadline, error))
            return NULL;
    }
    if (reply->type != REDIS_REPLY_ERROR)
        return reply;
    /* What a server quotes is the command's arguments, such as a password. */
    error_set(error, ERR_DENIED, "%.*s", (int)strcspn(reply->str, "'`\""), reply->str);
    freeReplyObject(reply);
    return NULL;
}

redisReply *resp_command(struct line *line, struct deadline deadline, struct error *error,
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
        CURLcode result = curl_easy_send(line->curl, command + sent, total - sent, &size);
        ok = size || wait_for(line, result, POLLOUT, deadline, error);
    }
    redisFreeCommand(command);
    return ok ? resp_receive(line, deadline, error) : NULL;
}

static bool succeeded(redisReply *reply)
{
    bool ok = reply;
    freeReplyObject(reply);
    return ok;
}

bool resp_connect(struct line *line, const struct depot *depot, struct deadline deadline,
                  struct error *error)
{
    const struct place *place = &depot->place;
    if (line->reader)
        return true;
    line_prepare(line, depot, place->url, deadline.at);
    curl_easy_setopt(line->curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(line->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(line->curl, CURLOPT_SSL_ENABLE_ALPN, 0L);
    CURLcode result = curl_easy_perform(line->curl);
    if (result || (result = curl_easy_getinfo(line->curl, CURLINFO_ACTIVESOCKET, &line->socket)))
        return fail(error, ERR_SYSTEM, "%s",
                    *line->cause ? line->cause : curl_easy_strerror(result));
    if (!(line->reader = redisReaderCreate()))
        return fail_memory(error);
    if (place->password &&
        !succeeded(place->user ? resp_command(line, deadline, error, "AUTH %s %s", place->user,
                                              place->password)
                               : resp_command(line, deadline, error, "AUTH %s", place->password)))
        return fail_within(error, "log in");
    return !place->database ||
           succeeded(resp_command(line, deadline, error, "SELECT %s", place->database));
}
