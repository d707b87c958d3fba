/* How many folders the store may have where inodes run short, or a quota is used up. The job's own
 * files need the same room, and come first. Index thread, within a task, unless noted. */
#ifndef DAEMON_STORE_ROOM_H
#define DAEMON_STORE_ROOM_H

#include "daemon/store/eviction_policy.h"
#include "daemon/store/index.h"

/* Any thread. With a `min_free` of 0, the store takes what it can get. */
void room_set_min_free(uint64_t min_free);

/* Any thread. A write has failed with EDQUOT. No filesystem call tells an ordinary user's quota
 * everywhere, so the store halves, and stays so for a while. */
void room_note_quota(void);

struct folder_limits room_folder_limits(struct db *db);

/* After a folder was added: fails the task if the store may not have that many. */
void room_check(struct db *db);

#endif
