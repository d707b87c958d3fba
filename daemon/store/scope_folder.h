/* Who can open a scope's folder in the store. Any thread but the loop's. */
#ifndef DAEMON_STORE_SCOPE_FOLDER_H
#define DAEMON_STORE_SCOPE_FOLDER_H

#include "base/error.h"

/* Makes store/SCOPE if it is missing. A user's folder is open to that user. The node's folder
 * can be entered but not listed, so a file in it is open only to those who were told its random
 * path. Everyone else gets descriptors, as does everyone where the filesystem has no ACLs. */
bool scope_folder_prepare(const char *scope, struct error *error);

#endif
