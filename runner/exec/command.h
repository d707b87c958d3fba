/* Runs one command to its end: traces it, collects its messages, reports its memory, and leaves
 * none of its descendants behind. */
#ifndef RUNNER_EXEC_COMMAND_H
#define RUNNER_EXEC_COMMAND_H

#include "runner/exec/build.h"

/* Call first: from then on, signals are read rather than delivered. */
bool command_hold_signals(struct error *error);

/* Sets the build's `status`. False if the command could not be started, or was cancelled. */
bool command_run(struct build *build, char *const *argv, bool traced, struct error *error);

#endif
