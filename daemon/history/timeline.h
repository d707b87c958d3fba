/* The latest spans of queueing, building and waiting, for the method "timeline". Loop thread. */
#ifndef DAEMON_HISTORY_TIMELINE_H
#define DAEMON_HISTORY_TIMELINE_H

#include "daemon/access/access.h"

int64_t timeline_now(void);

/* Records a span from `start`, a time of timeline_now(), until now. `what` is a literal. */
void timeline_add(char *what, int64_t start, const struct peer *peer, const struct digest *key,
                  const char *label, uint64_t job);

#endif
