/* Who a caller is, and what that allows. Loop thread; the `may` functions are for any thread. */
#ifndef DAEMON_ACCESS_ACCESS_H
#define DAEMON_ACCESS_ACCESS_H

#include "base/digest.h"
#include "daemon/access/scope.h"
#include "proto/frame.h"

#include <sys/types.h>

/* Plain data, which may be copied. */
struct peer {
    uid_t uid;
    pid_t pid;              /* for logs and listings; never used for access */
    char scope[SCOPE_SIZE]; /* of the peer's own builds; also its name as a user */
    uint64_t user;          /* `scope` as a number, never 0 */
    bool own;               /* the daemon's own user */
    bool administrator;
};

struct access_rules;
struct settings;

/* Any thread. Looks up the accounts and probes the sandbox, and so blocks. With `private_socket`,
 * only the daemon's own user can connect. The sandbox must not show `cache_dir`. NULL if memory ran
 * out. */
struct access_rules *access_read(const struct settings *from, bool private_socket,
                                 const char *cache_dir);
bool access_use(struct access_rules *next, struct error *error); /* takes `next`, also NULL */

/* Whether every client is the daemon's own user: the socket is private, or the daemon is root. */
bool access_serves_one_user(void);

/* NULL if other users' builds can run in the sandbox; else why not, until the next reload. */
const char *access_sandbox_problem(void);

/* `tenant` is the name of the listener, or "". Refuses a caller whom this daemon does not serve. */
bool access_identify(int socket, const char *tenant, struct peer *peer, struct error *error);

/* Whether the peer takes entries, and joins builds, of this scope for this request. */
bool access_may_use(const struct peer *peer, const char *scope, const Wire__Request *request);

/* Whether the peer may list and show what is in this scope; and remove, pin or cancel it. */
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

/* The scope of what is built for this peer at `location`. */
const char *access_scope(const struct peer *peer, enum build_location location);

/* For BUILD_IN_SANDBOX, adds the sandbox's trees to `run`. */
void access_confine(enum build_location location, Wire__Run *run, struct arena *arena);

#endif
