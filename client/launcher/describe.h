/* From a command line to a plan. Main thread. */
#ifndef CLIENT_LAUNCHER_DESCRIBE_H
#define CLIENT_LAUNCHER_DESCRIBE_H

#include "client/launcher/launch.h"

/* Fills in the plan, or calls launch_bypass(). False if a setting is wrong. */
bool describe_command(struct launch *launch, struct plan *plan, struct error *error);

#endif
