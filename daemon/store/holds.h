/* Which entries are in use, and when each was last used. */
#ifndef DAEMON_STORE_HOLDS_H
#define DAEMON_STORE_HOLDS_H

#include "base/buf.h"
#include "daemon/store/index.h"
#include <stdint.h>

/* Loop thread. An id may be held many times. A release after use starts a grace period. */
bool holds_take(uint64_t id);
void holds_release(uint64_t id, bool used);
void holds_count_hit(uint64_t id); /* `id` must be held */

/* Loop thread. Records that a user has used an entry of another scope, for query_last_use(). */
void holds_note_user(uint64_t id, uint64_t user);

bool holds_contain(uint64_t id); /* any thread */

/* Moves the uses since the last call into `changes` (loop thread), for holds_save(). */
void holds_take_changes(struct buf *changes);
void holds_save(struct db *db, const struct buf *changes);

#endif
