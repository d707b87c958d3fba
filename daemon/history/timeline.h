/* The latest spans of queueing, building and waiting, for the method "timeline". Loop thread. */
#ifndef DAEMON_HISTORY_TIMELINE_H
#define DAEMON_HISTORY_TIMELINE_H

#include "daemon/access/access.h"

/* Times are those of timeline_now(). */
struct timeline_span {
    char *what;
    int64_t start, end;
    uint64_t job;
    pid_t pid;
    struct digest key;
    char scope[SCOPE_SIZE], label[80];
};

int64_t timeline_now(void); /* microseconds since 1970 */

/* The spans that are kept, the oldest at 0. timeline_add() may overwrite a span. */
size_t timeline_count(void);
struct timeline_span *timeline_at(size_t index);

/* Records a span from `start`, a time of timeline_now(), until now. `what` is a literal. */
void timeline_add(char *what, int64_t start, const struct peer *peer, const struct digest *key,
                  const char *label, uint64_t job);

#endif
