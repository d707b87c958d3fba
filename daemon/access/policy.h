/* Whose entries a caller takes, and what may build in the sandbox. No I/O. Any thread. */
#ifndef DAEMON_ACCESS_POLICY_H
#define DAEMON_ACCESS_POLICY_H

#include "daemon/access/access.h"

/* The uids with which a caller's uid is compared. */
struct daemon_identity {
    uid_t uid;
    uid_t unmapped; /* what the kernel reports for a user outside the daemon's user namespace, or
                       (uid_t)-1 */
};

/* The lists hold scopes. */
struct sharing {
    struct strings trusted, administrators;
    struct strings *groups;
    size_t group_count;
    struct arena arena;
};

enum {
    LONGEST_TENANT = 32
};

bool policy_is_tenant(const char *name);

/* The scope of a user on a listener; `tenant` is "" for the main one. */
void policy_scope(char scope[SCOPE_SIZE], const struct daemon_identity *self, const char *tenant,
                  uid_t uid);

/* The one user of the host who may open a scope's files, or (uid_t)-1. */
uid_t policy_scope_reader(const char *scope);

/* Fills in all but `pid` and `administrator`, or refuses the caller. */
bool policy_identify(const struct daemon_identity *self, const char *tenant, uid_t uid,
                     struct peer *peer, struct error *error);

bool policy_may_use(const struct sharing *sharing, const char *own_scope, const char *scope,
                    const Wire__Request *request);

/* Whether the request names nothing but sent sources and folders in the trees. */
bool policy_fits_sandbox(const struct strings *trees, const Wire__Request *request,
                         const Wire__Context *context);

#endif
