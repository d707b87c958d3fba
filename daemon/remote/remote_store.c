#include "daemon/remote/remote_store.h"

#include "base/clock.h"
#include "daemon/core/log.h"

#include <hiredis/hiredis.h>
#include <poll.h>
#include <sodium.h>
#include <stdlib.h>

enum {
    ATTEMPTS = 3,
    RETRY_PAUSE_MS = 50,
    MOST_DOUBLINGS = 3
};

void tally_sheet_add(struct tally_sheet *sheet)
{
    for (size_t i = 0; i < COUNTERS; i++)
        counters[i] += sheet->counts[i];
    *sheet = (struct tally_sheet){0};
}

struct line *line_new(void)
{
    struct line *line = calloc(1, sizeof *line);
    if (line && !(line->curl = curl_easy_init())) {
        free(line);
        return NULL;
    }
    return line;
}

/* libcurl's own would be inherited by builds, and a connection that has logged in is a secret. */
static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)data, (void)purpose;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

void line_prepare(struct line *line, const struct depot *depot, const char *url, int64_t deadline)
{
    CURL *curl = line->curl;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, line->cause);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, ms_until(deadline) + 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
#if LIBCURL_VERSION_NUM >= 0x075700
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L); /* or a timeout waits for the resolver */
#endif
    if (*depot->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, depot->ca_file);
}

void line_free(struct line *line)
{
    if (!line)
        return;
    curl_easy_cleanup(line->curl);
    if (line->reader)
        redisReaderFree(line->reader);
    free(line);
}

/* Gives a line back only if it worked. The first try takes an idle one, which may have died. */
static bool attempt(struct depot *depot, struct request *request, bool first, struct error *error)
{
    pthread_mutex_lock(&depot->mutex);
    struct line *line = first && depot->idle_count ? depot->idle[--depot->idle_count] : NULL;
    pthread_mutex_unlock(&depot->mutex);
    request->transient = false;
    if (!line && !(line = line_new()))
        return fail_memory(error);
    if (request->reply)
        request->reply->size = 0;
    bool ok =
        (depot->place.kind == PLACE_REDIS ? redis_ask : http_ask)(depot, line, request, error);
    pthread_mutex_lock(&depot->mutex);
    bool kept = ok && depot->idle_count < IDLE_LINES;
    if (kept)
        depot->idle[depot->idle_count++] = line;
    pthread_mutex_unlock(&depot->mutex);
    if (!kept)
        line_free(line);
    return ok;
}

static bool persist(struct depot *depot, struct request *request, struct error *error)
{
    request->deadline = now_ms() + depot->timeout;
    for (int tries = 1; !attempt(depot, request, tries == 1, error); tries++) {
        int pause = (int)randombytes_uniform(RETRY_PAUSE_MS * tries);
        if (!request->transient || tries == ATTEMPTS || ms_until(request->deadline) <= pause)
            return false;
        poll(NULL, 0, pause);
    }
    return true;
}

/* Requests that fail together count as one failure. */
static void start_rest(struct depot *depot, bool writes_only, const struct error *error)
{
    struct rest *rest = &depot->rests[writes_only];
    if (rest->until > now_ms())
        return;
    int64_t length = depot->backoff << rest->failures;
    rest->failures += rest->failures < MOST_DOUBLINGS;
    rest->until = now_ms() + length;
    log_warning("remote store %s: %s; it gets no %s for %g s", depot->place.name, error->message,
                writes_only ? "upload" : "request", (double)length / 1000);
}

bool depot_ask(struct depot *depot, struct request *request, struct tally_sheet *sheet)
{
    bool writes = request->kind == REQUEST_PUT || request->kind == REQUEST_LEASE;
    pthread_mutex_lock(&depot->mutex);
    bool resting = depot->rests[0].until > now_ms() || depot->rests[writes].until > now_ms();
    pthread_mutex_unlock(&depot->mutex);
    /* Other nodes wait for a release, and no build does. */
    if (resting && request->kind != REQUEST_RELEASE) {
        sheet->counts[COUNTER_remote_skipped]++;
        return false;
    }
    struct error error;
    bool ok = persist(depot, request, &error);
    pthread_mutex_lock(&depot->mutex);
    if (!ok)
        start_rest(depot, writes && error.code == ERR_DENIED, &error);
    else if (request->kind != REQUEST_LEASE)
        depot->rests[writes].failures = 0;
    pthread_mutex_unlock(&depot->mutex);
    sheet->counts[COUNTER_remote_errors] += !ok;
    if (ok && request->kind == REQUEST_GET && request->yes)
        sheet->counts[COUNTER_remote_bytes_in] += request->reply->size;
    if (ok && request->kind == REQUEST_PUT)
        sheet->counts[COUNTER_remote_bytes_out] += request->body.len;
    return ok;
}

void depot_close(struct depot *depot)
{
    while (depot->idle_count)
        line_free(depot->idle[--depot->idle_count]);
}
