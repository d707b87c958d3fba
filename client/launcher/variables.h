/* The variables that a command gets beyond those of plan/environment.c. They go into the key as one
 * digest, so that no secret among them is stored with an entry. Main thread. */
#ifndef CLIENT_LAUNCHER_VARIABLES_H
#define CLIENT_LAUNCHER_VARIABLES_H

#include "client/launcher/launch.h"

void variables_add_to_plan(struct launch *launch, struct plan *plan);

#endif
