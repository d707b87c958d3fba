/* The environment of a program that a job executes. Nothing here allocates or locks, so it may
 * follow vfork(). Any thread. */
#ifndef CLIENT_PRELOAD_CHILD_ENVIRONMENT_H
#define CLIENT_PRELOAD_CHILD_ENVIRONMENT_H

#include <stdbool.h>
#include <stddef.h>

/* Lists the variables that `run` made up for shell scripts: NAME=VALUE items between colons. */
#define SHELL_VARIABLES "KERNCACHE_SHELL_VARIABLES"

/* These three take NULL for an empty list. */
size_t list_count(char *const *list);
const char *environment_find(char *const *environment, const char *name);
bool environment_switch_is_on(char *const *environment, const char *name);

/* Whether NAME=VALUE is an item of `made_up`, a value of SHELL_VARIABLES or NULL. */
bool environment_is_made_up(const char *made_up, const char *variable);

/* Copies `environment` to `out`, with `preload` for its LD_PRELOAD: an assignment, or NULL for
 * none. Without `keep_made_up`, the variables that `run` made up stay behind. Returns the count. */
size_t environment_copy(char **out, char *const *environment, char *preload, bool keep_made_up);

#endif
