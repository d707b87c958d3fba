/* Where things are: the installation's programs, a user's cache folder, and sockets. Any thread.
 *
 * Each `path` has PATH_MAX bytes. */
#ifndef PROTO_LAYOUT_H
#define PROTO_LAYOUT_H

#include "proto/base/error.h"

#include <limits.h>
#include <sys/un.h>

#define SYSTEM_SOCKET "/run/kerncache/socket"
#define LAYOUT_DAEMON "bin/kerncached"
#define LAYOUT_HELPERS "libexec/kerncache"
#define LAYOUT_RUNNER LAYOUT_HELPERS "/kerncache-runner"
#define LAYOUT_TOOLS LAYOUT_HELPERS "/kerncache-tools"

/* The status of `kerncached --on-demand` when another daemon has the folder. */
#define EXIT_FOLDER_TAKEN 75

/* A runner's work folder is this, its pid, a dash and random letters. */
#define WORK_PREFIX "kerncache-build-"

/* Set for a build's commands: a `kerncache` that finds it executes its compiler directly. */
#define NESTED_MARKER "KERNCACHE_NESTED"

/* A file of the installation or build tree that holds the running program or library. */
bool layout_path(char *path, const char *relative, struct error *error);

/* Creates and names this user's cache folder: $KERNCACHE_DIR, else kerncache/ in $XDG_CACHE_HOME
 * or ~/.cache, else a private folder in $TMPDIR. */
bool layout_user_folder(char *path, struct error *error);

/* Creates and names a folder in $TMPDIR that only this user can enter. */
bool layout_private_folder(char *path, struct error *error);

/* The part of an existing cache folder that belongs to this host: the folder itself, or hosts/NAME
 * on a network filesystem, where a lock may not keep out another host. */
bool layout_host_folder(char *path, const char *cache_folder, struct error *error);

/* The socket of the daemon that is started on demand for a cache folder. */
bool layout_folder_socket(char *path, const char *cache_folder, struct error *error);

const char *layout_temporary_folder(void);

/* The address of a socket. A path that is too long for one is reached through a descriptor of its
 * folder, which the caller closes after use; else `*folder` is -1. */
bool socket_address(struct sockaddr_un *address, int *folder, const char *path,
                    struct error *error);

#endif
