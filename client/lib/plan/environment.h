/* The environment that a compiler gets: a fixed list, and the names in $KERNCACHE_ENV. All of it is
 * in the key but PATH and HOME, whose effects the manifest records. */
#ifndef CLIENT_LIB_PLAN_ENVIRONMENT_H
#define CLIENT_LIB_PLAN_ENVIRONMENT_H

#include "client/lib/plan/plan.h"

void environment_add(struct plan *plan);

/* The arguments that variables add to a command line. */
struct strings environment_flags(struct arena *arena);

/* Whether a search path among the variables depends on the working folder. */
bool environment_is_relative(void);

const char *environment_path(void); /* $PATH, or what execvp() takes without it */

/* The same without the launcher's folders of links. */
char *environment_compiler_path(struct arena *arena);

#endif
