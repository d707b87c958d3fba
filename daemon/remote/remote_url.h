/* Where a remote store is, and how to log in, from its URL. No I/O. Any thread. */
#ifndef DAEMON_REMOTE_REMOTE_URL_H
#define DAEMON_REMOTE_REMOTE_URL_H

#include "daemon/remote/credentials.h"

struct place {
    enum {
        PLACE_REDIS,
        PLACE_S3,
        PLACE_HTTP
    } kind;
    const char *name;   /* for the log: it has no secret */
    const char *url;    /* for libcurl; objects' names are appended, but for Redis */
    const char *prefix; /* of Redis's keys */

    /* NULL where there is none. */
    const char *database, *user, *password, *token, *region;
};

/* No message quotes the URL, which may have a password. */
bool place_parse(struct place *place, const char *url, const struct credentials *credentials,
                 struct arena *arena, struct error *error);

#endif
