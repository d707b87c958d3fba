/* A URL with a host, taken apart and put together. No I/O. Any thread. */
#ifndef DAEMON_REMOTE_STORES_URL_PARTS_H
#define DAEMON_REMOTE_STORES_URL_PARTS_H

#include "base/arena.h"

struct url_parts {
    const char *scheme, *host;
    const char *user, *password, *port; /* NULL where there is none */
    const char *path;                   /* without its slashes at either end */
};

/* No message quotes the URL, which may have a password. */
bool url_split(const char *text, struct url_parts *parts, struct arena *arena, struct error *error);

bool url_is_web(const struct url_parts *parts);
void url_add_path(struct url_parts *parts, const char *path, struct arena *arena);
char *url_join(const struct url_parts *parts, struct arena *arena); /* ends in '/'; has no login */

#endif
