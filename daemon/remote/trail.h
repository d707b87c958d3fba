/* Trails: the keys that a user's requests asked for, in order, which are left in the remote stores
 * for the next cold node to prefetch. Loop thread, unless said otherwise.
 *
 * A trail is stored under the key that it follows. It is a hint and unsigned: all that it can make
 * a node do is to read signed entries, within the bounds of prefetch.c. */
#ifndef DAEMON_REMOTE_TRAIL_H
#define DAEMON_REMOTE_TRAIL_H

#include "bundle.pb-c.h"
#include "daemon/remote/sources.h"
#include "daemon/store/entry.h"

enum {
    MOST_TRAIL_STEPS = 2048,
    RUN_GAP_MS = 10 * 60 * 1000 /* a user's requests are one run until they pause for this long */
};

void trail_note_request(const struct peer *peer, const struct digest *key);
void trail_note_result(const struct peer *peer, const struct entry *entry);

/* The key was looked up remotely; no trail led to it, and none follows it. */
void trail_note_unforeseen(const struct peer *peer, const struct digest *key);

void trails_tick(void); /* writes what is due */
void trails_end(void);  /* writes what is left, and forgets every run */

/* The trail that follows `key`, in the arena, or NULL. A thread job's thread. */
const Bundle__Trail *trail_read(struct sources sources, const struct digest *key,
                                struct arena *arena, struct counter_deltas *deltas);

#endif
