/* What the scheduler asks of remote stores. Loop thread; nothing here waits for the network. */
#ifndef DAEMON_REMOTE_REMOTE_H
#define DAEMON_REMOTE_REMOTE_H

#include "daemon/access/access.h"
#include "daemon/store/entry.h"

/* Follows `settings`, at the start and after each reload. */
bool remote_configure(struct error *error);
void remote_stop(void);

/* One build's look-up in the remote stores, its cluster lease and its upload. */
struct remote_lookup;

/* The query, and all that it points to, must last until remote_end(). */
struct remote_query {
    const struct digest *key;
    const Wire__Request *request;
    const struct peer *peer; /* who asked first */
    const char *scope;       /* of the build */
    bool fetch;              /* look for entries; false if the caller wants a rebuild */
    bool build;              /* a build follows if none is found */
    bool wait;               /* it may wait for another node's build */

    /* Called once, later, unless remote_end() comes first. `fetched` says that the store has gained
     * an entry for this key and scope, which the waiters then check. Else the build goes ahead. */
    void (*ready)(void *data, bool fetched);
    void *data;
};

/* NULL if no remote store is concerned, and the build goes ahead at once. */
struct remote_lookup *remote_begin(const struct remote_query *query);

/* Takes NULL. `built` is the entry that was stored, or NULL; it is held during the call. */
void remote_end(struct remote_lookup *lookup, struct entry *built);

#endif
