/* A connection to a remote store: through libcurl, or to the process that works on a folder. One
 * thread at a time. */
#ifndef DAEMON_REMOTE_STORES_REMOTE_CONN_H
#define DAEMON_REMOTE_STORES_REMOTE_CONN_H

#include "daemon/remote/stores/remote_tls.h"

#include <curl/curl.h>
#include <stdint.h>

struct remote_conn {
    CURL *curl;
    struct redisReader *reader; /* NULL until connected to Redis */
    curl_socket_t socket;       /* set together with `reader` */
    char curl_error[CURL_ERROR_SIZE];
    struct folder_process *folder; /* NULL until a folder is first asked */
};

struct remote_conn *remote_conn_new(void);       /* NULL if memory ran out */
void remote_conn_free(struct remote_conn *conn); /* takes NULL */

/* Resets libcurl's options for a request that must end by `deadline`. It gets no proxy. */
void remote_conn_prepare(struct remote_conn *conn, const char *url, const struct remote_tls *tls,
                         int64_t deadline);

/* Fills `error` from libcurl's `result`, and returns false. */
bool remote_conn_fail(const struct remote_conn *conn, CURLcode result, struct error *error);

#endif
