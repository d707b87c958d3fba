/* One remote store: named objects, its idle connections, and whether it is being left alone.
 * An errand's thread, unless said otherwise. */
#ifndef DAEMON_REMOTE_REMOTE_STORE_H
#define DAEMON_REMOTE_REMOTE_STORE_H

#include "daemon/core/counters.h"
#include "daemon/remote/remote_url.h"

#include <curl/curl.h>
#include <pthread.h>

enum {
    MAX_OBJECT_BYTES = 4 * MIB,
    IDLE_LINES = 8
};

struct object_name {
    char text[160];
};

/* What an errand counted; the loop adds it to `counters`. */
struct tally_sheet {
    uint64_t counts[COUNTERS];
};

void tally_sheet_add(struct tally_sheet *sheet); /* loop thread; clears it */

/* A connection, which one thread has at a time. */
struct line {
    CURL *curl;
    struct redisReader *reader; /* once it is connected to Redis */
    curl_socket_t socket;
    char cause[CURL_ERROR_SIZE];
};

struct depot {
    struct place place;
    const char *ca_file;
    int64_t timeout, backoff, expiry;

    pthread_mutex_t mutex;
    struct line *idle[IDLE_LINES];
    size_t idle_count;
    struct rest {
        int64_t until;
        int failures;
    } rests[2]; /* for everything, and for writes: a full store still serves what it has */
};

struct request {
    enum {
        REQUEST_GET,     /* `yes` if it exists; the content replaces that of `reply` */
        REQUEST_PUT,     /* `body` is the content */
        REQUEST_LEASE,   /* Redis. `body` is the holder's token; `yes` if it has the lease now */
        REQUEST_RENEW,   /* the same */
        REQUEST_RELEASE, /* the same, and wakes the waiters */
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
bool depot_ask(struct depot *depot, struct request *request, struct tally_sheet *sheet);

void depot_close(struct depot *depot); /* once no thread uses it */

/* For the protocols. A server that answers with a refusal is ERR_DENIED. */
struct line *line_new(void);
void line_prepare(struct line *line, const struct depot *depot, const char *url, int64_t deadline);
void line_free(struct line *line);
bool http_ask(const struct depot *depot, struct line *line, struct request *request,
              struct error *error);
bool redis_ask(const struct depot *depot, struct line *line, struct request *request,
               struct error *error);

/* Calls `heard` with NULL once subscribed, and then with each lease that is released, until the
 * connection fails or the descriptor `stop` is readable. */
void redis_listen(const struct depot *depot, int stop, void (*heard)(const char *name));

#endif
