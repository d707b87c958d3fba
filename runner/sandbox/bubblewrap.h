/* Has bubblewrap make a sandbox's namespaces, and keep them until the runner exits. */
#ifndef RUNNER_SANDBOX_BUBBLEWRAP_H
#define RUNNER_SANDBOX_BUBBLEWRAP_H

#include "base/buf.h"

#include <sys/types.h>

/* Returns once they are ready, with a process that is in them. `filter` is a seccomp program. */
bool bubblewrap_start(char *const *trees, size_t count, const struct buf *filter, pid_t *member,
                      struct error *error);

#endif
