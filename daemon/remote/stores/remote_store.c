#include "daemon/remote/stores/remote_store.h"

#include "base/clock.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"
#include "daemon/remote/stores/folder_store.h"
#include "daemon/remote/stores/http.h"
#include "daemon/remote/stores/redis.h"

#include <assert.h>
#include <poll.h>
#include <sodium.h>

enum {
    ATTEMPTS = 3,
    RETRY_PAUSE_MS = 50,
    MOST_DOUBLINGS = 3,
    MOST_IDLE_FOLDER_PROCESSES = 8
};

static void follow_settings(struct remote_store *store, struct arena *arena)
{
    *store = (struct remote_store){.ca_file = arena_strdup(arena, settings->remote_ca_file),
                                   .timeout_ms = (int64_t)settings->remote_timeout,
                                   .backoff_ms = (int64_t)settings->remote_backoff,
                                   .expiry_ms = (int64_t)settings->remote_expiry,
                                   .mutex = PTHREAD_MUTEX_INITIALIZER};
}

bool remote_store_open(struct remote_store *store, const char *url,
                       const struct credentials *credentials, struct arena *arena,
                       struct error *error)
{
    follow_settings(store, arena);
    return remote_url_parse(&store->url, url, credentials, arena, error);
}

void remote_store_open_folder(struct remote_store *store, const char *path, struct arena *arena)
{
    follow_settings(store, arena);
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

/* Only the first attempt reuses an idle connection, since the server may have closed all of them.
 */
static bool attempt(struct remote_store *store, struct remote_request *request, bool first,
                    struct error *error)
{
    request->transient = false;
    struct remote_conn *conn = NULL;
    if (first)
        conn = take_idle_conn(store);
    if (!conn)
        conn = remote_conn_new();
    if (!conn)
        return fail_memory(error);
    if (request->reply)
        request->reply->size = 0;
    bool ok;
    if (store->url.kind == REMOTE_URL_REDIS)
        ok = redis_send(store, conn, request, error);
    else if (store->url.kind == REMOTE_URL_FOLDER)
        ok = folder_store_send(store, conn, request, error);
    else
        ok = http_send(store, conn, request, error);
    if (ok)
        keep_idle_conn(store, conn);
    else
        remote_conn_free(conn);
    return ok;
}

static bool send_with_retries(struct remote_store *store, struct remote_request *request,
                              struct error *error)
{
    request->deadline = now_ms() + store->timeout_ms;
    for (int tries = 1;; tries++) {
        if (attempt(store, request, tries == 1, error))
            return true;
        int pause = (int)randombytes_uniform(RETRY_PAUSE_MS * tries);
        if (!request->transient || tries == ATTEMPTS || ms_until(request->deadline) <= pause)
            return false;
        poll(NULL, 0, pause);
    }
}

/* Requests that fail together count as one failure. The caller holds the mutex. */
static void start_backoff(struct remote_store *store, bool writes_only, const struct error *error)
{
    struct backoff *backoff = writes_only ? &store->writes : &store->all_requests;
    if (backoff->until > now_ms())
        return;
    int64_t length = store->backoff_ms << backoff->failures;
    if (backoff->failures < MOST_DOUBLINGS)
        backoff->failures++;
    backoff->until = now_ms() + length;
    log_warning("remote store %s: %s; it gets no %s for %g s", store->url.name, error->message,
                writes_only ? "upload" : "request", (double)length / 1000);
}

bool remote_store_send(struct remote_store *store, struct remote_request *request,
                       struct counter_deltas *deltas)
{
    assert(request->kind != REMOTE_GET || request->reply);
    bool writes = request->kind == REMOTE_PUT || request->kind == REMOTE_DELETE ||
                  request->kind == REMOTE_LEASE;
    struct backoff *backoff = writes ? &store->writes : &store->all_requests;
    pthread_mutex_lock(&store->mutex);
    bool backing_off = store->all_requests.until > now_ms() || backoff->until > now_ms();
    pthread_mutex_unlock(&store->mutex);
    /* A release is sent even during a back-off: other nodes wait for it, and no local build does.
     */
    if (backing_off && request->kind != REMOTE_RELEASE) {
        deltas->counts[COUNTER_remote_skipped]++;
        return fail(&request->error, ERR_BUSY, "it is left alone after a failure");
    }
    bool ok = send_with_retries(store, request, &request->error);
    pthread_mutex_lock(&store->mutex);
    if (!ok)
        start_backoff(store, writes && request->error.code == ERR_DENIED, &request->error);
    else if (request->kind != REMOTE_LEASE)
        backoff->failures = 0;
    pthread_mutex_unlock(&store->mutex);
    deltas->counts[COUNTER_remote_errors] += !ok;
    if (ok && request->kind == REMOTE_GET && request->found)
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
