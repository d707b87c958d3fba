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
    bool on_demand;          /* started by a client */
    int ready;               /* with `on_demand`: the descriptor for detach_ready() */
    const char *node_folder; /* with `on_demand`: where the client looks for the daemon, or "" */
};

/* Serves until a signal, the method "stop" or idleness ends the daemon. False if it could not
 * start. */
bool daemon_run(const struct daemon_options *options, struct error *error);

#endif
