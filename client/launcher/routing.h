/* The variables that route frameworks' compilers through the launcher. Main thread. */
#ifndef CLIENT_LAUNCHER_ROUTING_H
#define CLIENT_LAUNCHER_ROUTING_H

#include "base/arena.h"

/* Appends NAME=VALUE for each variable to set. A compiler that the user chose stays in use, behind
 * a link; one that is not installed gets no variable. Applying it twice changes nothing. */
bool routing_variables(struct arena *arena, struct strings *assignments, struct error *error);

#endif
