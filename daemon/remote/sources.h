/* Where one user's entries may come from. Any thread. */
#ifndef DAEMON_REMOTE_SOURCES_H
#define DAEMON_REMOTE_SOURCES_H

#include "daemon/access/access.h"
#include "daemon/remote/cluster.h"

/* One audience in one remote store. It points into a cluster. */
struct source {
    struct remote_store *store;
    const struct shared_scope *shared_scope;
};

struct sources {
    struct source *items; /* in the order of look-up */
    size_t count;
};

/* Those whose entries `peer` takes, or with NULL all, in the arena. */
struct sources sources_of(const struct cluster *cluster, const struct peer *peer,
                          struct arena *arena);

bool source_is_writable(const struct cluster *cluster, struct source source);
bool scope_has_audience(const struct cluster *cluster, const char *scope, const char *audience);

/* Whether the object exists. Its content replaces that of `reply`. A thread job's thread. */
bool source_get(struct source source, struct object_name name, struct buf *reply,
                struct counter_deltas *deltas);

#endif
