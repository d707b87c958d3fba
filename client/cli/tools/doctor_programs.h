/* Runs a program for a check of `doctor`. Main thread. */
#ifndef CLIENT_CLI_TOOLS_DOCTOR_PROGRAMS_H
#define CLIENT_CLI_TOOLS_DOCTOR_PROGRAMS_H

#include "base/arena.h"

/* Whether the program succeeded. `*printed` is the start of its output, or why it did not run. */
bool doctor_run(struct arena *arena, char *const *argv, int seconds, char **printed);

#endif
