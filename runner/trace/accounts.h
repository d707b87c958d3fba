/* A shell's questions about the user's account, which are no input of the build. */
#ifndef RUNNER_TRACE_ACCOUNTS_H
#define RUNNER_TRACE_ACCOUNTS_H

#include <stdbool.h>
#include <sys/types.h>

/* A shell asks for the host and the user whenever it starts. What counts there is whether the
 * script names $HOSTNAME or $UID, which inputs.c sees. */
bool accounts_is_shell(pid_t pid);

/* Whether the process is a shell, and `path` belongs to a service that looks users up. Without
 * $SHELL, bash asks for the user's login shell as it starts, and nvcc runs each step with `sh`. */
bool accounts_is_look_up(pid_t pid, const char *path);

#endif
