/* Finds the daemon, starts one where that is wanted, and makes sure that it can be trusted.
 * Any thread. */
#ifndef CLIENT_LIB_TRANSPORT_CONNECT_H
#define CLIENT_LIB_TRANSPORT_CONNECT_H

#include "client/lib/transport/connection.h"

#include <limits.h>

struct daemon_address {
    char socket[PATH_MAX];
    char cache_dir[PATH_MAX];   /* of the daemon to start on demand; "" if none may be started */
    char node_folder[PATH_MAX]; /* in which that daemon works; "" if it works in `cache_dir` */
};

/* `chosen` is the caller's socket, or NULL. */
bool connect_find_address(const char *chosen, struct daemon_address *address, struct error *error);

/* A busy connection, with Hello queued. No daemon is ERR_DAEMON. */
struct connection *connect_daemon(const struct daemon_address *address, bool may_start,
                                  struct deadline deadline, struct error *error);

/* Sleeps between two tries to connect. False if the deadline has passed or is cancelled. */
bool connect_pause(struct deadline deadline, struct error *error);

#endif
