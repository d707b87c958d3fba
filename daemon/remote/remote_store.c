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

void counter_deltas_flush(struct counter_deltas *deltas)
{
    for (size_t i = 0; i < COUNTERS; i++)
        counters[i] += deltas->counts[i];
    *deltas = (struct counter_deltas){0};
}

struct remote_conn *remote_conn_new(void)
{
    struct remote_conn *conn = calloc(1, sizeof *conn);
    if (conn && !(conn->curl = curl_easy_init())) {
        free(conn);
        return NULL;
    }
    return conn;
}

/* libcurl's own would be inherited by builds, and a connection that has logged in is a secret. */
static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)data, (void)purpose;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

void remote_conn_prepare(struct remote_conn *conn, const struct remote_store *store,
                         const char *url, int64_t deadline)
{
    CURL *curl = conn->curl;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, conn->cause);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, ms_until(deadline) + 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
#if LIBCURL_VERSION_NUM >= 0x075700
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L); /* or a timeout waits for the resolver */
#endif
    if (*store->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, store->ca_file);
}

void remote_conn_free(struct remote_conn *conn)
{
    if (!conn)
        return;
    curl_easy_cleanup(conn->curl);
    if (conn->reader)
        redisReaderFree(conn->reader);
    free(conn);
}

/* Gives a conn back only if it worked. The first try takes an idle one, which may have died. */
static bool attempt(struct remote_store *store, struct remote_request *request, bool first,
                    struct error *error)
{
    pthread_mutex_lock(&store->mutex);
    struct remote_conn *conn = first && store->idle_count ? store->idle[--store->idle_count] : NULL;
    pthread_mutex_unlock(&store->mutex);
    request->transient = false;
    if (!conn && !(conn = remote_conn_new()))
        return fail_memory(error);
    if (request->reply)
        request->reply->size = 0;
    bool ok = (store->place.kind == REMOTE_URL_REDIS ? redis_send : http_send)(store, conn, request,
                                                                               error);
    pthread_mutex_lock(&store->mutex);
    bool kept = ok && store->idle_count < MOST_IDLE_CONNS;
    if (kept)
        store->idle[store->idle_count++] = conn;
    pthread_mutex_unlock(&store->mutex);
    if (!kept)
        remote_conn_free(conn);
    return ok;
}

static bool persist(struct remote_store *store, struct remote_request *request, struct error *error)
{
    request->deadline = now_ms() + store->timeout;
    for (int tries = 1; !attempt(store, request, tries == 1, error); tries++) {
        int pause = (int)randombytes_uniform(RETRY_PAUSE_MS * tries);
        if (!request->transient || tries == ATTEMPTS || ms_until(request->deadline) <= pause)
            return false;
        poll(NULL, 0, pause);
    }
    return true;
}

/* Requests that fail together count as one failure. */
static void start_rest(struct remote_store *store, bool writes_only, const struct error *error)
{
    struct rest *rest = &store->rests[writes_only];
    if (rest->until > now_ms())
        return;
    int64_t length = store->backoff << rest->failures;
    rest->failures += rest->failures < MOST_DOUBLINGS;
    rest->until = now_ms() + length;
    log_warning("remote store %s: %s; it gets no %s for %g s", store->place.name, error->message,
                writes_only ? "upload" : "request", (double)length / 1000);
}

bool remote_store_send(struct remote_store *store, struct remote_request *request,
                       struct counter_deltas *deltas)
{
    bool writes = request->kind == REMOTE_PUT || request->kind == REMOTE_LEASE;
    pthread_mutex_lock(&store->mutex);
    bool resting = store->rests[0].until > now_ms() || store->rests[writes].until > now_ms();
    pthread_mutex_unlock(&store->mutex);
    /* Other nodes wait for a release, and no build does. */
    if (resting && request->kind != REMOTE_RELEASE) {
        deltas->counts[COUNTER_remote_skipped]++;
        return false;
    }
    struct error error;
    bool ok = persist(store, request, &error);
    pthread_mutex_lock(&store->mutex);
    if (!ok)
        start_rest(store, writes && error.code == ERR_DENIED, &error);
    else if (request->kind != REMOTE_LEASE)
        store->rests[writes].failures = 0;
    pthread_mutex_unlock(&store->mutex);
    deltas->counts[COUNTER_remote_errors] += !ok;
    if (ok && request->kind == REMOTE_GET && request->yes)
        deltas->counts[COUNTER_remote_bytes_in] += request->reply->size;
    if (ok && request->kind == REMOTE_PUT)
        deltas->counts[COUNTER_remote_bytes_out] += request->body.len;
    return ok;
}

void remote_store_close(struct remote_store *store)
{
    while (store->idle_count)
        remote_conn_free(store->idle[--store->idle_count]);
}
