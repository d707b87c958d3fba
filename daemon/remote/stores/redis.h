/* Objects and leases on Redis. A lease is a key with its holder's token and an expiry. A thread
 * job's thread. */
#ifndef DAEMON_REMOTE_STORES_REDIS_H
#define DAEMON_REMOTE_STORES_REDIS_H

#include "daemon/remote/stores/remote_store.h"

/* One attempt at `request`. A refusal by the server is ERR_DENIED. */
bool redis_send(const struct remote_store *store, struct remote_conn *conn,
                struct remote_request *request, struct error *error);

/* Calls `on_release` with NULL once subscribed, and then with the name of each lease that is
 * released, until the connection fails or the descriptor `stop` is readable. */
void redis_listen(const struct remote_store *store, int stop, void (*on_release)(const char *name));

bool redis_try_listening(const struct remote_store *store, struct error *error);

#endif
