/* Copies a remote entry's outputs into the local store, once for all who wait for it. Loop thread.
 */
#ifndef DAEMON_REMOTE_DOWNLOAD_H
#define DAEMON_REMOTE_DOWNLOAD_H

#include "daemon/remote/remote_entry.h"

enum {
    MOST_PREFETCH_REQUESTS = 32 /* in flight, for records and outputs together */
};

/* remote_download() for a prefetch, which takes no thread that a request may need. */
bool download_ahead(struct remote_wait *wait, struct remote_entry *remote);

#endif
