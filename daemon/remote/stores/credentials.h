/* Secrets for remote stores, from the environment and from a file. Loop thread. */
#ifndef DAEMON_REMOTE_STORES_CREDENTIALS_H
#define DAEMON_REMOTE_STORES_CREDENTIALS_H

#include "base/arena.h"

#define CREDENTIALS(X)          \
    X(AWS_ACCESS_KEY_ID)        \
    X(AWS_SECRET_ACCESS_KEY)    \
    X(AWS_SESSION_TOKEN)        \
    X(AWS_REGION)               \
    X(AWS_DEFAULT_REGION)       \
    X(AWS_ENDPOINT_URL)         \
    X(AWS_ENDPOINT_URL_S3)      \
    X(AWS_PROFILE)              \
    X(KERNCACHE_REDIS_USER)     \
    X(KERNCACHE_REDIS_PASSWORD) \
    X(KERNCACHE_HTTP_TOKEN)

enum {
#define X(name) name,
    CREDENTIALS(X)
#undef X
    CREDENTIAL_COUNT
};

struct credentials {
    const char *values[CREDENTIAL_COUNT]; /* NULL if unset or empty */
};

/* Reads the environment, and then the file's `text`. The first call removes the
 * credentials from the environment, so that no child inherits them. */
bool credentials_load(struct credentials *credentials, const char *text, struct arena *arena,
                      struct error *error);

/* NAME=value lines, or AWS's credentials file. No I/O, and no message quotes the text. */
bool credentials_parse(struct credentials *credentials, const char *text, struct arena *arena,
                       struct error *error);

#endif
