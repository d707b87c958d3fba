/* Starts, reloads and stops the daemon's parts. Loop thread. */
#ifndef DAEMON_DAEMON_H
#define DAEMON_DAEMON_H

#include "base/error.h"

#include <stddef.h>

/* How this daemon was started. */
struct daemon_options {
    const char *config;     /* the file, or NULL */
    bool config_optional;   /* it need not exist */
    char *const *overrides; /* settings from flags: name, value, name, value, ... */
    size_t override_count;
    bool on_demand; /* by a client, which `ready` is to tell */
    int ready;
};

/* Serves until it is stopped. False if it could not start. */
bool daemon_run(const struct daemon_options *launch, struct error *error);

#endif
