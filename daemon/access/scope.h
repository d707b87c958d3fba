/* A scope says whose an entry is. Its name is also the name of a folder in the store; see
 * policy_scope() for the names of users' scopes. Any thread. */
#ifndef DAEMON_ACCESS_SCOPE_H
#define DAEMON_ACCESS_SCOPE_H

enum {
    SCOPE_SIZE = 64 /* with the terminating NUL */
};

#define SCOPE_NODE "node" /* of the entries that are for every user */
#define SCOPE_OWN "own"   /* of the daemon's own user, whatever its uid */

#endif
