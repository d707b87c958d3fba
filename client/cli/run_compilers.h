/* The variables with which `run` and `env` send a job's compilers to the launcher. Main thread. */
#ifndef CLIENT_CLI_RUN_COMPILERS_H
#define CLIENT_CLI_RUN_COMPILERS_H

#include "base/arena.h"

/* Appends NAME=VALUE for LD_PRELOAD, and for CC and the like where the user has set none. Those are
 * for shell scripts alone: see client/preload/shell_variables.h. Applying it twice changes nothing.
 */
bool compiler_environment(struct arena *arena, struct strings *assignments, struct error *error);

#endif
