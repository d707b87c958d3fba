/* Moves one entry from or to a remote store. An job's thread. */
#ifndef DAEMON_REMOTE_TRAFFIC_H
#define DAEMON_REMOTE_TRAFFIC_H

#include "daemon/remote/remote_index.h"

/* True if the local store has gained an entry: the newest with this key that it lacked. */
bool fetch_entry(const struct cluster *cluster, struct remote_store *store,
                 const struct shared_scope *shared_scope, const struct digest *key,
                 struct counter_deltas *deltas);

bool upload_entry(const struct cluster *cluster, struct remote_store *store, const char *audience,
                  const struct entry *entry, struct counter_deltas *deltas);

#endif
