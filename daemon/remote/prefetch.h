/* Follows trails: reads the records of the keys that a user is about to ask for, and downloads the
 * outputs of those that the user's clients are known to accept. Loop thread. */
#ifndef DAEMON_REMOTE_PREFETCH_H
#define DAEMON_REMOTE_PREFETCH_H

#include "daemon/remote/remote_entry.h"

/* What a prefetch can tell a look-up. */
struct prefetched {
    const struct remote_entries *entries; /* valid until the loop's next turn; may be NULL */
    bool missed_again; /* no store has an entry, and the trail's run got none either */
};

/* For a look-up that begins. True if the key's records are being read: then `wait->done` is called
 * once they have been. If no trail has led to the key, this asks for one that follows it. */
bool prefetch_await(struct remote_wait *wait, const struct peer *peer, const struct digest *key);

/* A miss is told only once, since another node may build the entry at any time. */
struct prefetched prefetch_take(const struct peer *peer, const struct digest *key);

void prefetch_tick(void); /* forgets what is too old */
void prefetch_end(void);  /* starts nothing more for the present cluster */

#endif
