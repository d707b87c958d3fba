/* Copies an entry from the local store to a remote store. A thread job's thread. */
#ifndef DAEMON_REMOTE_UPLOAD_H
#define DAEMON_REMOTE_UPLOAD_H

#include "daemon/remote/remote_index.h"

/* Writes the pieces first and the remote index last, so that no node finds half an entry. */
bool upload_entry(const struct cluster *cluster, struct remote_store *store, const char *audience,
                  const struct entry *entry, struct counter_deltas *deltas);

#endif
