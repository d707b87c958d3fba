/* Why requests missed. Loop thread. */
#ifndef DAEMON_HISTORY_WHY_H
#define DAEMON_HISTORY_WHY_H

#include "daemon/access/access.h"

/* The pointers need to be valid only during why_note() or why_note_uncached(). */
struct miss {
    const struct peer *peer;
    const struct digest *key;
    const Wire__Request *request;
    const char *label;
    const char *difference; /* from the most recently used entry; NULL if the key had none */
    const Wire__Uncached *uncached; /* for why_note_uncached() */
    bool recache;
    const Wire__Context *context;         /* optional: lets a cause name the caller's folders */
    const Wire__Description *description; /* optional */
    bool probe;
    bool being_built; /* another request of this peer's scope is the producer of a job for `key` */
};

/* Records a miss and its cause. For a request that must not build, give `explained`: it is called
 * once with the cause in words, maybe before why_note() returns. */
void why_note(const struct miss *miss, void (*explained)(void *data, const char *text), void *data);

/* Notes that the build which followed a miss was not stored. For a command that ran without the
 * cache, only `peer` and `uncached` are set. */
void why_note_uncached(const struct miss *miss);

#endif
