/* One remote store: requests for its named objects, its idle connections, and its back-off after a
 * failure. A thread job's thread, unless said otherwise. */
#ifndef DAEMON_REMOTE_STORES_REMOTE_STORE_H
#define DAEMON_REMOTE_STORES_REMOTE_STORE_H

#include "daemon/remote/stores/backoff.h"
#include "daemon/remote/stores/counter_deltas.h"
#include "daemon/remote/stores/remote_conn.h"
#include "daemon/remote/stores/remote_url.h"

#include <pthread.h>

enum {
    MAX_OBJECT_BYTES = 4 * MIB,
    MOST_IDLE_CONNS = 32
};

struct object_name {
    char text[160];
};

struct remote_store {
    struct remote_url url;
    bool home; /* it lies in a cache folder on a network filesystem, and no setting names it */
    struct remote_tls tls;
    struct key_renewer *key_renewer; /* NULL unless S3's keys come from a command */
    int64_t timeout_ms, backoff_ms, expiry_ms;

    pthread_mutex_t mutex; /* guards the fields below */
    struct remote_conn *idle[MOST_IDLE_CONNS];
    size_t idle_count;
    int64_t served_at; /* when a read last succeeded, as a time of now_ms() */
    int64_t busy_at;   /* when it last said that it is busy */
    struct backoff all_requests;
    struct backoff writes;   /* a store that is full still serves what it has */
    struct backoff warnings; /* of failures that pause nothing: it holds back only warnings */
};

struct remote_request {
    enum {
        REMOTE_GET,     /* sets `found`; the content replaces that of `reply` */
        REMOTE_PUT,     /* `body` is the content */
        REMOTE_DELETE,  /* a missing object counts as deleted */
        REMOTE_LEASE,   /* Redis only. `body` is the holder's token; sets `held` */
        REMOTE_RENEW,   /* like REMOTE_LEASE, but never takes a free lease */
        REMOTE_RELEASE, /* deletes the lease if the token matches, and wakes the waiters */
    } kind;
    struct object_name name;
    bytes_t body;
    /* For REMOTE_PUT of a piece: another follows. A folder joins a record's pieces in one file, so
     * one thread must send them, in order. */
    bool more;
    bool keep;        /* for REMOTE_PUT: the object does not expire on Redis */
    int64_t lifetime; /* of a lease, in milliseconds */
    struct buf *reply;
    bool found, held;
    struct error error; /* why it failed; ERR_BUSY if a back-off kept it from being sent */

    /* Between remote_store_send() and the function that sends to one kind of store. */
    int64_t deadline;
    bool transient; /* the failure is worth another attempt */
    bool busy;      /* the store asks for patience, as with 503 */
    int64_t retry_after_ms;
    int attempts;
};

/* These follow `settings`, and keep what they need in `arena`. Loop thread. */
bool remote_store_open(struct remote_store *store, const char *url,
                       const struct credentials *credentials, struct arena *arena,
                       struct error *error);
void remote_store_open_folder(struct remote_store *store, const char *path, struct arena *arena);

/* False if the store failed, which is logged and counted, or if its back-off has not ended. */
bool remote_store_send(struct remote_store *store, struct remote_request *request,
                       struct counter_deltas *deltas);

/* The same, apart from back-offs, the log and the counters. */
bool remote_store_try(struct remote_store *store, struct remote_request *request);
void remote_store_end_backoff(struct remote_store *store);

void remote_store_close(struct remote_store *store); /* once no thread uses `store` */

#endif
