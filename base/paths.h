/* The paths of the installation's programs, a user's cache folder, and sockets. Any thread.
 *
 * Each `path` has PATH_MAX bytes. */
#ifndef BASE_PATHS_H
#define BASE_PATHS_H

#include "base/error.h"

#include <limits.h>
#include <sys/un.h>

#define SYSTEM_SOCKET "/run/kerncache/socket"
#define INSTALLED_DAEMON "bin/kerncached"
#define INSTALLED_HELPERS "libexec/kerncache"
#define INSTALLED_RUNNER INSTALLED_HELPERS "/kerncache-runner"
#define INSTALLED_TOOLS INSTALLED_HELPERS "/kerncache-tools"

/* The status of `kerncached --on-demand` when another daemon has the folder. */
#define EXIT_FOLDER_TAKEN 75

/* A runner's work folder is named by this prefix, the runner's pid, a dash and random letters. */
#define WORK_PREFIX "kerncache-build-"

/* Set for a build's commands: a `kerncache` that finds this variable executes its compiler
 * directly. */
#define NESTED_MARKER "KERNCACHE_NESTED"

/* A file of the installation or build tree that holds the running program or library. */
bool installed_path(char *path, const char *relative, struct error *error);

/* Creates and names this user's cache folder: $KERNCACHE_DIR, else kerncache/ in $XDG_CACHE_HOME
 * or ~/.cache, else a private folder in $TMPDIR. */
bool user_cache_folder(char *path, struct error *error);

/* Creates and names a folder in $TMPDIR that only this user can enter. */
bool private_temporary_folder(char *path, struct error *error);

/* The part of an existing cache folder that belongs to this host: the folder itself, or hosts/NAME
 * on a network filesystem, where a lock may not keep out another host. */
bool host_cache_folder(char *path, const char *cache_folder, struct error *error);

/* The socket of the daemon that is started on demand for a cache folder. */
bool on_demand_socket(char *path, const char *cache_folder, struct error *error);

const char *system_temporary_folder(void);

/* The address of a socket. A path that is too long for one is reached through a descriptor of its
 * folder, which the caller closes after use; else `*folder` is -1. */
bool socket_address(struct sockaddr_un *address, int *folder, const char *path,
                    struct error *error);

#endif
