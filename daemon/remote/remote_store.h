/* One remote store: named objects, its idle connections, and whether it is being left alone.
 * An job's thread, unless said otherwise. */
#ifndef DAEMON_REMOTE_REMOTE_STORE_H
#define DAEMON_REMOTE_REMOTE_STORE_H

#include "daemon/core/counters.h"
#include "daemon/remote/remote_url.h"

#include <curl/curl.h>
#include <pthread.h>

enum {
    MAX_OBJECT_BYTES = 4 * MIB,
    MOST_IDLE_CONNS = 8
};

struct object_name {
    char text[160];
};

/* What an job counted; the loop adds it to `counters`. */
struct counter_deltas {
    uint64_t counts[COUNTERS];
};

void counter_deltas_flush(struct counter_deltas *deltas); /* loop thread; clears it */

/* A connection, which one thread has at a time. */
struct remote_conn {
    CURL *curl;
    struct redisReader *reader; /* once it is connected to Redis */
    curl_socket_t socket;
    char cause[CURL_ERROR_SIZE];
};

struct remote_store {
    struct remote_url place;
    const char *ca_file;
    int64_t timeout, backoff, expiry;

    pthread_mutex_t mutex;
    struct remote_conn *idle[MOST_IDLE_CONNS];
    size_t idle_count;
    struct rest {
        int64_t until;
        int failures;
    } rests[2]; /* for everything, and for writes: a full store still serves what it has */
};

struct remote_request {
    enum {
        REMOTE_GET,     /* `yes` if it exists; the content replaces that of `reply` */
        REMOTE_PUT,     /* `body` is the content */
        REMOTE_LEASE,   /* Redis. `body` is the holder's token; `yes` if it has the lease now */
        REMOTE_RENEW,   /* the same */
        REMOTE_RELEASE, /* the same, and wakes the waiters */
    } kind;
    struct object_name name;
    bytes_t body;
    int64_t lifetime; /* of a lease */
    struct buf *reply;
    bool yes;

    int64_t deadline; /* these are for the protocols */
    bool transient;   /* the failure is worth another try */
};

/* False if the store failed, which is logged and counted, or is being left alone. */
bool remote_store_send(struct remote_store *store, struct remote_request *request,
                       struct counter_deltas *deltas);

void remote_store_close(struct remote_store *store); /* once no thread uses it */

/* For the protocols. A server that answers with a refusal is ERR_DENIED. */
struct remote_conn *remote_conn_new(void);
void remote_conn_prepare(struct remote_conn *conn, const struct remote_store *store,
                         const char *url, int64_t deadline);
void remote_conn_free(struct remote_conn *conn);
bool http_send(const struct remote_store *store, struct remote_conn *conn,
               struct remote_request *request, struct error *error);
bool redis_send(const struct remote_store *store, struct remote_conn *conn,
                struct remote_request *request, struct error *error);

/* Calls `heard` with NULL once subscribed, and then with each lease that is released, until the
 * connection fails or the descriptor `stop` is readable. */
void redis_listen(const struct remote_store *store, int stop, void (*heard)(const char *name));

#endif
