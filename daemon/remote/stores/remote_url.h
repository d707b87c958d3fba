/* Where a remote store is, and how to log in, from its URL. No I/O. Any thread. */
#ifndef DAEMON_REMOTE_STORES_REMOTE_URL_H
#define DAEMON_REMOTE_STORES_REMOTE_URL_H

#include "daemon/remote/stores/credentials.h"

/* Each is NULL where there is none. */
struct remote_proxy {
    const char *url, *user, *password;
    const char *exceptions; /* a list like no_proxy */
};

struct remote_url {
    enum {
        REMOTE_URL_REDIS,
        REMOTE_URL_S3,
        REMOTE_URL_HTTP,
        REMOTE_URL_FOLDER
    } kind;
    const char *name; /* for the log, so without secrets */
    const char *base; /* a folder's path, or libcurl's URL, which on HTTP and S3 lacks the object */
    const char *prefix; /* of Redis's keys */

    /* NULL where there is none. */
    const char *database, *user, *password, *token, *region;
    struct strings key_command; /* the words of a credential_process, if S3's keys come from one */
    struct remote_proxy proxy;
};

/* No message quotes the URL, which may have a password. */
bool remote_url_parse(struct remote_url *url, const char *text,
                      const struct credentials *credentials, struct arena *arena,
                      struct error *error);

bool remote_url_is_s3(const char *text);
void remote_url_of_folder(struct remote_url *url, const char *path, struct arena *arena);

#endif
