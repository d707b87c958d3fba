/* Has bubblewrap make a sandbox's namespaces, and keep them until the runner exits. */
#ifndef RUNNER_SANDBOX_BUBBLEWRAP_H
#define RUNNER_SANDBOX_BUBBLEWRAP_H

#include "base/buf.h"

#include <sys/types.h>

/* Returns once the namespaces are ready, with the pid of a process in them. `filter` is a seccomp
 * program. */
bool bubblewrap_start(char *const *trees, size_t count, const struct buf *filter, pid_t *member_pid,
                      struct error *error);

#endif
