/* Hears when other nodes release their leases. One subscription serves the whole daemon, and lasts
 * while anything is watched. Loop thread. */
#ifndef DAEMON_REMOTE_WATCH_H
#define DAEMON_REMOTE_WATCH_H

#include "daemon/remote/cluster.h"

struct watch {
    struct object_name lease;
    /* `released` is false when the subscription has just begun, and may have missed a release. It
     * must not end any watch. */
    void (*wake)(struct watch *watch, bool released);
    struct watch *prev, *next;
};

/* May be repeated, which renews a subscription that was lost. */
void watch_start(struct watch *watch, struct cluster *cluster);
void watch_end(struct watch *watch); /* also of one that was not started */

#endif
