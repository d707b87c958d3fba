/* Copies an entry from a remote store into the local store. A thread job's thread. */
#ifndef DAEMON_REMOTE_FETCH_H
#define DAEMON_REMOTE_FETCH_H

#include "daemon/remote/remote_index.h"

/* True if the local store has gained an entry: the newest one with `key` that it lacked. */
bool fetch_entry(const struct cluster *cluster, struct remote_store *store,
                 const struct shared_scope *shared_scope, const struct digest *key,
                 struct counter_deltas *deltas);

#endif
