/* What the whole daemon shares: its loop, and the way to stop it. Loop thread. */
#ifndef DAEMON_DAEMON_H
#define DAEMON_DAEMON_H

#include "proto/base/error.h"

#include <uv.h>

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* How this daemon was started. */
struct launch {
    const char *config;     /* the file, or NULL */
    bool config_optional;   /* it need not exist */
    char *const *overrides; /* settings from flags: name, value, name, value, ... */
    size_t override_count;
    bool on_demand; /* by a client, which `ready` is to tell */
    int ready;
};

/* Serves until it is stopped. False if it could not start. */
bool daemon_run(const struct launch *launch, struct error *error);

/* Stops accepting, ends the builds and the connections, and closes the index. */
void daemon_stop(const char *why);

#endif
