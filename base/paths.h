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

#define CACHE_TAG "CACHEDIR.TAG"
#define INDEX_FILE "private/index.db"

/* In a cache folder on a network filesystem: a folder for each host that keeps its store there. */
#define HOST_FOLDERS "hosts"

struct cache_folders {
    char named[PATH_MAX]; /* the cache folder as the user knows it */
    /* Where the daemon has its index, its store and its socket: `named`, unless that is read-only
     * or on a network filesystem. Then it is a node folder, which is this user's on this host. */
    char working[PATH_MAX];
};

/* These create the folders. A user's is $KERNCACHE_DIR, else kerncache/ in $XDG_CACHE_HOME or
 * ~/.cache, else a private folder in $TMPDIR. */
bool user_cache_folders(struct cache_folders *folders, struct error *error);
bool named_cache_folders(struct cache_folders *folders, const char *named, struct error *error);

/* The one of this user's cache folders that can be written; the named one if both can. */
bool user_cache_folder(char *path, struct error *error);

/* Creates and names this user's folder for `identity`, a text, on a local disk if there is one. */
bool make_node_folder(char *path, const char *identity, struct error *error);

/* Where this user's nodes share their entries. False with errno. */
bool home_store_folder(char *path, const char *cache_folder);

/* Creates and names a folder in $TMPDIR that only this user can enter. */
bool private_temporary_folder(char *path, struct error *error);

/* Creates a folder unless it exists. ERR_DENIED if it is a link, or another user can change it. */
bool make_own_folder(const char *path, struct error *error);

const char *system_temporary_folder(void);

/* The address of a socket. A path that is too long for one is reached through a descriptor of its
 * folder, which the caller closes after use; else `*folder` is -1. */
bool socket_address(struct sockaddr_un *address, int *folder, const char *path,
                    struct error *error);

#endif
