/* Repeats what a cached command did. Main thread. */
#ifndef CLIENT_LAUNCHER_DELIVER_H
#define CLIENT_LAUNCHER_DELIVER_H

#include "client/lib/api/result.h"
#include "client/lib/plan/plan.h"

/* Puts the files in place, in the order in which the command wrote them. None is changed until all
 * are ready, so after a failure the command can still be run instead. */
bool deliver_files(struct plan *plan, kc_result *result, struct error *error);

bool deliver_messages(const kc_result *result, struct error *error);

#endif
