/* Who a caller is, and what that allows. Loop thread; the `may` functions are for any thread. */
#ifndef DAEMON_ACCESS_ACCESS_H
#define DAEMON_ACCESS_ACCESS_H

#include "daemon/store/entry.h"

#include <sys/types.h>

#define SCOPE_OWN "own" /* of the daemon's own user, whatever its uid */

/* Plain data, which may be copied. */
struct peer {
    uid_t uid;
    pid_t pid;              /* only to show: it grants nothing */
    char scope[SCOPE_SIZE]; /* of what it builds itself; also names it as a user */
    uint64_t user;          /* the same as a number, never 0 */
    bool own;               /* the daemon's own user */
    bool administrator;
};

/* Follows `settings`, at the start and after each reload. */
bool access_configure(struct error *error);

/* NULL if other users' builds can run in the sandbox; else why not, until the next reload. */
const char *access_sandbox_problem(void);

/* `tenant` is the name of the listener, or "". Refuses a caller whom this daemon does not serve. */
bool access_identify(int socket, const char *tenant, struct peer *peer, struct error *error);

/* Whether the peer takes entries, and joins builds, of this scope for this request. */
bool access_may_use(const struct peer *peer, const char *scope, const Wire__Request *request);

/* Whether it may list and show what is in this scope; and remove, pin or cancel it. */
bool access_may_see(const struct peer *peer, const char *scope);
bool access_may_change(const struct peer *peer, const char *scope);

enum build_location {
    BUILD_IN_CLIENT,
    BUILD_IN_DAEMON,
    BUILD_IN_SANDBOX
};

/* Where a build for this peer runs. */
enum build_location access_build_location(const struct peer *peer, const Wire__Request *request,
                                          const Wire__Build *build);

/* The scope of what is built there. */
const char *access_scope(const struct peer *peer, enum build_location site);

/* Adds to the runner's orders what the site needs. */
void access_confine(enum build_location site, Wire__Run *run, struct arena *arena);

#endif
