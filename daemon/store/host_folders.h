/* The folders hosts/NAME of a cache folder on a network filesystem, each of which is the store of
 * one host's service, or of a daemon of release 0.1. These block. Any thread. */
#ifndef DAEMON_STORE_HOST_FOLDERS_H
#define DAEMON_STORE_HOST_FOLDERS_H

#include "base/arena.h"

/* The paths of those in a cache folder, but for the daemon's own. */
struct strings host_folders_list(struct arena *arena, const char *cache_folder);

/* Whether a daemon can no longer be thought to use the folder. */
bool host_folder_is_abandoned(const char *folder);

/* Removes the folder, unless a daemon has come back to it. Many nodes may do this at once. */
void host_folder_remove(const char *folder);

#endif
