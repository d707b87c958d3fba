/* The remote settings at one time. A reload makes a new one, and work in progress keeps its own.
 * Made, counted and freed on the loop; read on any thread. */
#ifndef DAEMON_REMOTE_CLUSTER_H
#define DAEMON_REMOTE_CLUSTER_H

#include "base/signing.h"
#include "daemon/remote/remote_store.h"

/* A scope on this node, and the name under which the cluster knows it. */
struct share {
    const char *scope, *audience;
};

struct cluster {
    struct depot *depots;
    size_t depot_count;
    struct depot *arbiter; /* the first Redis, which has the leases; NULL if none is taken */
    struct share *shares;
    size_t share_count;
    struct keyring trusted;
    struct key_pair key;
    bool writable;
    int64_t lease_time, wait;
    uint64_t max_size;

    size_t references;
    struct arena arena;
};

extern struct cluster *cluster_now; /* NULL without remote stores */

struct cluster *cluster_ref(struct cluster *cluster);
void cluster_unref(struct cluster *cluster); /* takes NULL */

/* Once the daemon is stopping, work goes on for a short while, and then this is true. */
bool cluster_is_out_of_time(void);

#endif
