/* What a node owes the cluster for one build: to keep its lease alive, to upload the result, and
 * then to release the lease. Loop thread. */
#ifndef DAEMON_REMOTE_CLUSTER_LEASE_H
#define DAEMON_REMOTE_CLUSTER_LEASE_H

#include "daemon/remote/remote_index.h"

struct lease_id {
    struct object_name name;
    struct hex token;
};

/* An job's thread. */
bool cluster_lease_send(const struct cluster *cluster, const struct lease_id *lease,
                        struct remote_request *request, struct counter_deltas *deltas);

/* `lease` is one that was just taken, or NULL. Gives NULL if memory ran out: it then expires. */
struct cluster_lease *cluster_lease_begin(struct cluster *cluster, const char *audience,
                                          const struct lease_id *lease);

/* Takes NULL for either. The rest happens in the background. */
void cluster_lease_end(struct cluster_lease *tenure, struct entry *built);

#endif
