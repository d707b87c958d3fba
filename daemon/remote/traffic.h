/* Moves one entry from or to a remote store. An errand's thread. */
#ifndef DAEMON_REMOTE_TRAFFIC_H
#define DAEMON_REMOTE_TRAFFIC_H

#include "daemon/remote/remote_index.h"

/* True if the local store has gained an entry: the newest with this key that it lacked. */
bool traffic_fetch(const struct cluster *cluster, struct depot *depot, const struct share *share,
                   const struct digest *key, struct tally_sheet *sheet);

bool traffic_upload(const struct cluster *cluster, struct depot *depot, const char *audience,
                    const struct entry *entry, struct tally_sheet *sheet);

#endif
