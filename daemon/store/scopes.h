/* Who can open a scope's folder in the store. Any thread but the loop's. */
#ifndef DAEMON_STORE_SCOPES_H
#define DAEMON_STORE_SCOPES_H

#include "proto/base/error.h"

/* Makes store/SCOPE if it is missing. Only the daemon's user can enter; others get descriptors. */
bool scope_prepare(const char *scope, struct error *error);

#endif
