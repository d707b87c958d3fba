/* From the name that the launcher was given to the real compiler, and running that directly. Main
 * thread. */
#ifndef CLIENT_LAUNCHER_RESOLVE_H
#define CLIENT_LAUNCHER_RESOLVE_H

#include "client/launcher/launch.h"

/* Sets the launch's `program` and `family`. False if there is no such program. */
bool resolve_compiler(struct launch *launch, struct error *error);

/* Executes the command as it is. Returns only if that fails, with a shell's status for it. */
int resolve_run_unchanged(struct launch *launch);

#endif
