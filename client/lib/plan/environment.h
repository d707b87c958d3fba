/* The environment that a compiler gets, which is all of the caller's. The key has the variables
 * that the compiler families list, and those named in $KERNCACHE_ENV. The context has the others,
 * and the manifest says which of them mattered. Any thread. */
#ifndef CLIENT_LIB_PLAN_ENVIRONMENT_H
#define CLIENT_LIB_PLAN_ENVIRONMENT_H

#include "client/lib/plan/plan.h"

void environment_add(struct plan *plan);

/* The variable as it would be without `kerncache run`, or NULL if it would not be set. */
char *environment_without_own_preload(struct arena *arena, char *variable);

/* The arguments that variables add to a command line. */
struct strings environment_flags(struct arena *arena);

/* $PWD if that is another way to `cwd`, else NULL. Debug information then has that spelling. */
const char *environment_other_pwd(const char *cwd);

/* Whether a search path among the variables depends on the working folder. */
bool environment_is_relative(void);

#endif
