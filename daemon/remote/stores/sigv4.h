/* AWS's Signature Version 4, for a request to S3 that has no query. libcurl's own differs between
 * its releases. No I/O. Any thread. */
#ifndef DAEMON_REMOTE_STORES_SIGV4_H
#define DAEMON_REMOTE_STORES_SIGV4_H

#include "base/arena.h"

#include <time.h>

struct s3_keys {
    const char *id, *secret;
    const char *token; /* or NULL */
};

struct sigv4_request {
    const char *method, *region;
    const char *url;          /* as it is sent: percent-encoded, with a path and no default port */
    const char *content_type; /* or NULL */
    const void *body;
    size_t size;
    time_t time;
};

/* The headers to add to the request, each as "name: value". */
struct strings sigv4_headers(const struct sigv4_request *request, const struct s3_keys *keys,
                             struct arena *arena);

#endif
