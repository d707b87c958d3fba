/* The remote settings at one time. A reload makes a new struct cluster, and work in progress keeps
 * a reference to the old one. Made, referenced and freed on the loop; read on any thread. */
#ifndef DAEMON_REMOTE_CLUSTER_H
#define DAEMON_REMOTE_CLUSTER_H

#include "base/signing.h"
#include "daemon/remote/stores/remote_store.h"

#define HOME_AUDIENCE "home"

/* A scope on this node, and its audience: the name under which the cluster knows the scope. */
struct shared_scope {
    const char *scope, *audience;
    bool home; /* shared through the store in the home, and through no other */
};

static inline bool cluster_store_serves(const struct remote_store *store,
                                        const struct shared_scope *shared_scope)
{
    return store->home == shared_scope->home;
}

struct cluster {
    struct remote_store *stores;
    size_t store_count;
    struct remote_store *lease_store; /* the first Redis; NULL if there is none, or if read-only */
    struct shared_scope *shared_scopes;
    size_t shared_scope_count;
    struct keyring trusted;
    struct key_pair key;
    bool writable;      /* the stores that the settings name */
    bool home_writable; /* the home store */
    int64_t lease_time_ms, wait_ms;
    uint64_t max_size;

    size_t references;
    struct arena arena;
};

extern struct cluster *cluster_current; /* NULL without remote stores */

/* The next remote_configure() adds this folder as the home store, or none for NULL. */
void cluster_use_home(const char *folder, const struct key_pair *key, bool writable);

/* A new reference to a cluster with that folder as its one store, and no key. NULL if memory ran
 * out. */
struct cluster *cluster_of_folder(const char *folder);

struct cluster *cluster_ref(struct cluster *cluster);
void cluster_unref(struct cluster *cluster); /* takes NULL */

/* Whether a product_build_digest() was withdrawn from any audience of the scope. Any thread. */
bool cluster_has_withdrawn(const struct cluster *cluster, const char *scope,
                           const struct digest *build);

/* True from LAST_UPLOADS_MS after remote_stop(): no further request may start. Any thread. */
bool cluster_is_out_of_time(void);

#endif
