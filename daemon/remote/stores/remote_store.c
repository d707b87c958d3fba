#include "daemon/remote/stores/remote_store.h"

#include "base/clock.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"
#include "daemon/remote/stores/aws_files.h"
#include "daemon/remote/stores/folder_store.h"
#include "daemon/remote/stores/http.h"
#include "daemon/remote/stores/key_renewer.h"
#include "daemon/remote/stores/redis.h"

#include <assert.h>
#include <poll.h>

enum {
    MOST_IDLE_FOLDER_PROCESSES = 8,
    SPIKE_MS = 10 * 1000 /* so long after a store said that it is busy, a timeout means the same */
};

static void follow_settings(struct remote_store *store)
{
    *store = (struct remote_store){.timeout_ms = (int64_t)settings->remote_timeout,
                                   .backoff_ms = (int64_t)settings->remote_backoff,
                                   .expiry_ms = (int64_t)settings->remote_expiry,
                                   .mutex = PTHREAD_MUTEX_INITIALIZER};
}

bool remote_store_open(struct remote_store *store, const char *url,
                       const struct credentials *credentials, struct arena *arena,
                       struct error *error)
{
    follow_settings(store);
    struct credentials own = *credentials;
    if (remote_url_is_s3(url) && !aws_files_apply(&own, store->timeout_ms, arena, error))
        return false;
    if (!remote_url_parse(&store->url, url, &own, arena, error))
        return false;
    if (!remote_tls_find(&store->tls, &store->url, &own, arena, error))
        return false;
    if (!store->url.key_command.count)
        return true;
    store->key_renewer =
        key_renewer_start(store->url.key_command, credentials_environment(credentials, arena),
                          (int64_t)settings->remote_credentials_timeout, error);
    return store->key_renewer;
}

void remote_store_open_folder(struct remote_store *store, const char *path, struct arena *arena)
{
    follow_settings(store);
    remote_url_of_folder(&store->url, path, arena);
}

static struct remote_conn *take_idle_conn(struct remote_store *store)
{
    struct remote_conn *conn = NULL;
    pthread_mutex_lock(&store->mutex);
    if (store->idle_count)
        conn = store->idle[--store->idle_count];
    pthread_mutex_unlock(&store->mutex);
    return conn;
}

static void keep_idle_conn(struct remote_store *store, struct remote_conn *conn)
{
    size_t most = conn->folder ? MOST_IDLE_FOLDER_PROCESSES : MOST_IDLE_CONNS;
    pthread_mutex_lock(&store->mutex);
    bool has_room = store->idle_count < most;
    if (has_room)
        store->idle[store->idle_count++] = conn;
    pthread_mutex_unlock(&store->mutex);
    if (!has_room)
        remote_conn_free(conn);
}

static bool attempt(struct remote_store *store, struct remote_request *request, bool may_reuse,
                    struct error *error)
{
    request->transient = false;
    request->busy = false;
    request->retry_after_ms = 0;
    request->attempts++;
    struct remote_conn *conn = NULL;
    if (may_reuse)
        conn = take_idle_conn(store);
    if (!conn)
        conn = remote_conn_new();
    if (!conn)
        return fail_memory(error);
    if (request->reply)
        buf_drop(request->reply, request->reply->size);
    bool ok;
    if (store->url.kind == REMOTE_URL_REDIS)
        ok = redis_send(store, conn, request, error);
    else if (store->url.kind == REMOTE_URL_FOLDER)
        ok = folder_store_send(store, conn, request, error);
    else
        ok = http_send(store, conn, request, error);
    if (request->busy) {
        pthread_mutex_lock(&store->mutex);
        store->busy_at = now_ms();
        pthread_mutex_unlock(&store->mutex);
    }
    if (ok || request->busy) /* a new handshake would only add to a busy server's load */
        keep_idle_conn(store, conn);
    else
        remote_conn_free(conn);
    return ok;
}

/* After a lost connection no idle one is used, since the server may have closed all of them. */
bool remote_store_try(struct remote_store *store, struct remote_request *request)
{
    request->deadline = now_ms() + store->timeout_ms;
    request->attempts = 0;
    for (bool was_busy = false;; was_busy = request->busy) {
        struct error error;
        if (attempt(store, request, !request->attempts || was_busy, &error))
            return true;
        if (was_busy && !ms_until(request->deadline)) {
            request->busy = true; /* the pauses left too little time for this attempt */
            return false;
        }
        request->error = error;
        int64_t pause = backoff_pause(request->attempts, request->busy, request->retry_after_ms);
        if (!request->transient || pause < 0 || ms_until(request->deadline) <= pause)
            return false;
        poll(NULL, 0, (int)pause);
    }
}

static bool is_write(const struct remote_request *request)
{
    return request->kind == REMOTE_PUT || request->kind == REMOTE_LEASE;
}

/* A store that refuses one kind of request may well serve the others. */
static struct backoff *backoff_for_failure(struct remote_store *store,
                                           const struct remote_request *request)
{
    bool slow = request->busy || !ms_until(request->deadline);
    if (request->kind == REMOTE_GET && slow &&
        backoff_is_straggler(request->deadline, store->timeout_ms, store->served_at))
        return &store->warnings;
    if (request->kind == REMOTE_GET || request->error.code != ERR_DENIED)
        return &store->all_requests;
    return is_write(request) ? &store->writes : &store->warnings;
}

/* Requests that fail together count as one failure. The caller holds the mutex. */
static void start_backoff(struct remote_store *store, const struct remote_request *request)
{
    struct backoff *backoff = backoff_for_failure(store, request);
    int64_t now = now_ms(), length;
    if (backoff->until > now)
        return;
    bool in_spike = store->busy_at && now - store->busy_at < SPIKE_MS;
    if (request->busy || (in_spike && !ms_until(request->deadline)))
        length = backoff_after_busy(backoff, now, store->backoff_ms, request->retry_after_ms);
    else
        length = backoff_after_failure(backoff, now, store->backoff_ms);
    if (backoff == &store->warnings)
        log_warning("remote store %s: %s", store->url.name, request->error.message);
    else
        log_warning("remote store %s: %s; it gets no %s for %g s", store->url.name,
                    request->error.message, backoff == &store->writes ? "upload" : "request",
                    (double)length / 1000);
}

bool remote_store_send(struct remote_store *store, struct remote_request *request,
                       struct counter_deltas *deltas)
{
    assert(request->kind != REMOTE_GET || request->reply);
    struct backoff *backoff = is_write(request) ? &store->writes : &store->all_requests;
    pthread_mutex_lock(&store->mutex);
    bool backing_off = store->all_requests.until > now_ms() || backoff->until > now_ms();
    pthread_mutex_unlock(&store->mutex);
    /* A release is sent even during a back-off: other nodes wait for it, and no local build does.
     */
    if (backing_off && request->kind != REMOTE_RELEASE) {
        deltas->counts[COUNTER_remote_skipped]++;
        return fail(&request->error, ERR_BUSY, "it is left alone after a failure");
    }
    bool ok = remote_store_try(store, request);
    pthread_mutex_lock(&store->mutex);
    if (ok && request->kind == REMOTE_GET)
        store->served_at = now_ms();
    if (!ok)
        start_backoff(store, request);
    else if (request->kind != REMOTE_LEASE)
        *backoff = (struct backoff){.until = backoff->until};
    pthread_mutex_unlock(&store->mutex);
    deltas->counts[COUNTER_remote_errors] += !ok;
    deltas->counts[COUNTER_remote_retries] += request->attempts - 1;
    if (ok && request->kind == REMOTE_GET && request->found)
        deltas->counts[COUNTER_remote_bytes_in] += request->reply->size;
    if (ok && request->kind == REMOTE_PUT)
        deltas->counts[COUNTER_remote_bytes_out] += request->body.len;
    return ok;
}

void remote_store_end_backoff(struct remote_store *store)
{
    pthread_mutex_lock(&store->mutex);
    store->all_requests = (struct backoff){0};
    store->writes = (struct backoff){0};
    pthread_mutex_unlock(&store->mutex);
}

void remote_store_close(struct remote_store *store)
{
    while (store->idle_count)
        remote_conn_free(store->idle[--store->idle_count]);
    key_renewer_free(store->key_renewer);
    store->key_renewer = NULL;
}
