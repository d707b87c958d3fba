/* What the scheduler asks of remote stores. Loop thread; nothing here waits for the network. */
#ifndef DAEMON_REMOTE_REMOTE_H
#define DAEMON_REMOTE_REMOTE_H

#include "daemon/access/access.h"
#include "daemon/store/entry.h"

/* Follows `settings`, at the start and after each reload. `credentials_text` is the content of the
 * file remote-credentials. */
bool remote_configure(const char *credentials_text, struct error *error);
void remote_switch_off(void); /* until the next remote_configure() */
void remote_stop(void);

/* One build's look-up in the remote stores, its cluster lease and its upload. */
struct remote_lookup;

enum remote_answer {
    REMOTE_FETCHED,  /* the store has gained an entry for this key and scope */
    REMOTE_NOTHING,  /* the build should get a place in the pool, and then call remote_claim() */
    REMOTE_GO_AHEAD, /* to remote_claim(): this node builds */
    REMOTE_ELSEWHERE /* to remote_claim(): another node builds; FETCHED or NOTHING follows */
};

/* The query, and all that it points to, must last until remote_end(). */
struct remote_query {
    const struct digest *key;
    const Wire__Request *request;
    const struct peer *peer; /* who asked first */
    const char *scope;       /* of the build */
    bool fetch;              /* look for entries; false if the caller wants a rebuild */
    bool build;              /* a build follows if none is found */
    bool wait;               /* it may wait for another node's build */

    /* Never called after remote_end(), or from within a function of this header. FETCHED is the
     * last answer, and may also come unasked after NOTHING. */
    void (*ready)(void *data, enum remote_answer answer);
    void *data;
};

/* Looks for an entry, and takes no lease. NULL if no remote store is concerned. */
struct remote_lookup *remote_begin(const struct remote_query *query);

/* After NOTHING, for a build that can start now: asks for the cluster's lease. False if there is
 * none to ask for, and the build goes ahead at once. Takes NULL. */
bool remote_claim(struct remote_lookup *lookup);

/* For a build that went ahead and is queued again: releases the lease. Takes NULL. */
void remote_yield(struct remote_lookup *lookup);

/* Takes NULL. `built` is the entry that was stored, or NULL; it is held during the call. */
void remote_end(struct remote_lookup *lookup, struct entry *built);

#endif
