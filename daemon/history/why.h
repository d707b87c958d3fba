/* Why requests missed. Loop thread. */
#ifndef DAEMON_HISTORY_WHY_H
#define DAEMON_HISTORY_WHY_H

#include "daemon/access/access.h"

/* All of it lasts only for the call. */
struct miss {
    const struct peer *peer;
    const struct digest *key;
    const Wire__Request *request;
    const char *label;
    const char *difference; /* from the most recently used entry; NULL if the key had none */
    const Wire__Uncached *uncached; /* for why_note_uncached() */
    bool recache;
    const Wire__Context *context; /* optional: lets a cause name the caller's folders */
    bool being_built; /* another request of this peer's scope is the producer of a job for `key` */
};

/* Notes a miss. One that must not build gives `explained`, which is called once with the cause in
 * words, maybe at once. */
void why_note(const struct miss *miss, void (*explained)(void *data, const char *text), void *data);

/* Notes that the build which followed a miss was not stored. For a command that ran without the
 * cache, only `peer` and `uncached` are set. */
void why_note_uncached(const struct miss *miss);

#endif
