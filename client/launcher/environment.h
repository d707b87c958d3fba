/* The variables that route frameworks' compilers through the launcher. Main thread. */
#ifndef CLIENT_LAUNCHER_ENVIRONMENT_H
#define CLIENT_LAUNCHER_ENVIRONMENT_H

#include "base/arena.h"

/* Appends NAME=VALUE for each variable to set. A compiler that the user chose stays in use, behind
 * a link; one that is not installed gets no variable. Applying it twice changes nothing. */
bool launcher_environment(struct arena *arena, struct strings *assignments, struct error *error);

#endif
