/* Tries what the daemon needs of a remote store, for `doctor`. A thread job's thread. */
#ifndef DAEMON_REMOTE_STORES_PROBE_H
#define DAEMON_REMOTE_STORES_PROBE_H

#include "daemon/remote/stores/remote_store.h"

/* An error has the code ERR_NONE if its step worked, or was not tried. Nothing is tried after a
 * failure to read or write. */
struct probe_result {
    struct error read, write, delete, lease;
    int64_t read_us;
};

/* Pays no heed to a back-off, and ends it if the store works. Writes one small object under a
 * random name, if `writable`, and deletes it again. */
void probe_store(struct remote_store *store, bool writable, bool leases,
                 struct probe_result *result);

#endif
