/* The sandbox of a build that other users will take.
 *
 * bubblewrap makes the namespaces, and a `cat` keeps them open. The runner then enters the
 * mount namespace, so that it records just what the compiler sees and no link can lead it outside.
 * Sandboxed processes cannot reach the runner: only its children enter the PID namespace. */
#ifndef RUNNER_SANDBOX_SANDBOX_H
#define RUNNER_SANDBOX_SANDBOX_H

#include "base/file_info.h"

#define SANDBOX_WORK "/kerncache/work" /* in memory; the only place to write */
#define SANDBOX_HOME "/kerncache/home" /* empty */

/* Whether only root can change what this path leads to. Components that do not exist are
 * accepted. Call before sandbox_enter(), after which all files show the same owner. */
bool sandbox_only_root_can_change(const char *path, struct error *error);

/* From here on the runner sees the trees, read-only, and SANDBOX_WORK. After a failure it
 * must run no command. The sandbox ends with the runner. */
bool sandbox_enter(char *const *trees, size_t count, struct error *error);

/* The stamp under which the memo knows a file. Some stamps depend on the mount, and each sandbox
 * has new mounts, so this is the stamp that the same file has outside. */
struct fingerprint sandbox_stamp(const char *path, const struct file_info *info);

/* For each child, before it executes a command. Does nothing outside a sandbox. */
bool sandbox_restrict(struct error *error);

#endif
