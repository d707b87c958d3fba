/* Turns the accounts that the settings name into scopes. It asks the name service, and so may
 * block. One thread at a time. */
#ifndef DAEMON_ACCESS_ACCOUNTS_H
#define DAEMON_ACCESS_ACCOUNTS_H

#include "daemon/access/policy.h"

/* Logs and leaves out an account that cannot be resolved. That only narrows sharing, whereas
 * keeping the old settings would hold up a revocation. */
void accounts_resolve(const struct settings *from, const struct daemon_identity *self,
                      struct sharing *sharing);

#endif
