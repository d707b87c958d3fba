/* Reports when other nodes release their leases. One subscription serves the whole daemon, and
 * lasts while anything is watched. Loop thread. */
#ifndef DAEMON_REMOTE_LEASE_WATCH_H
#define DAEMON_REMOTE_LEASE_WATCH_H

#include "daemon/remote/cluster.h"

struct lease_watch {
    struct object_name lease;
    /* `released` is false when the subscription has just begun, and may have missed a release.
     * `wake` must not end any watch. */
    void (*wake)(struct lease_watch *watch, bool released);
    struct lease_watch *prev, *next;
};

/* May be called again for the same watch, which renews a subscription that was lost. */
void lease_watch_start(struct lease_watch *watch, struct cluster *cluster);
void lease_watch_end(struct lease_watch *watch); /* also of a watch that was not started */

#endif
