/* A node's duties to the cluster for one build: it renews the lease, uploads the result, and then
 * releases the lease. Loop thread. */
#ifndef DAEMON_REMOTE_CLUSTER_LEASE_H
#define DAEMON_REMOTE_CLUSTER_LEASE_H

#include "daemon/remote/remote_index.h"

struct lease_id {
    struct object_name name;
    struct hex token; /* random; tells this holder from others */
};

/* Fills in `request` for the lease, and sends it to the lease store. A thread job's thread. */
bool cluster_lease_send(const struct cluster *cluster, const struct lease_id *id,
                        struct remote_request *request, struct counter_deltas *deltas);

/* `id` names a lease that was just taken, or is NULL for a build that will only upload. Returns
 * NULL if memory ran out, and the lease then expires. */
struct cluster_lease *cluster_lease_begin(struct cluster *cluster, const char *audience,
                                          const struct lease_id *id);

/* Either argument may be NULL. The upload and the release happen in the background. */
void cluster_lease_end(struct cluster_lease *lease, struct entry *built);

#endif
