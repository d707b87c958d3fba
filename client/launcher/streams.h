/* The descriptors that a command inherits. The trace does not see reads and writes, so whatever a
 * command may get from these has to be in the key. Main thread. */
#ifndef CLIENT_LAUNCHER_STREAMS_H
#define CLIENT_LAUNCHER_STREAMS_H

#include "client/launcher/launch.h"

void streams_add_to_plan(struct launch *launch, struct plan *plan);

#endif
