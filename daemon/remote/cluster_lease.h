/* What a node owes the cluster for one build: to keep its lease alive, to upload the result, and
 * then to release the lease. Loop thread. */
#ifndef DAEMON_REMOTE_CLUSTER_LEASE_H
#define DAEMON_REMOTE_CLUSTER_LEASE_H

#include "daemon/remote/remote_index.h"

struct lease {
    struct object_name name;
    struct hex token;
};

/* An errand's thread. */
bool lease_ask(const struct cluster *cluster, const struct lease *lease, struct request *request,
               struct tally_sheet *sheet);

/* `lease` is one that was just taken, or NULL. Gives NULL if memory ran out: it then expires. */
struct tenure *tenure_begin(struct cluster *cluster, const char *audience,
                            const struct lease *lease);

/* Takes NULL for either. The rest happens in the background. */
void tenure_end(struct tenure *tenure, struct entry *built);

#endif
