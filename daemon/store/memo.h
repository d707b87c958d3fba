/* The stamp memo: which digest each user found under each stamp. It has a fixed size, and only
 * saves hashing. Loop thread, but for the functions that take the index. */
#ifndef DAEMON_STORE_MEMO_H
#define DAEMON_STORE_MEMO_H

#include "daemon/store/entry.h"
#include "daemon/store/index.h"

/* The bytes are those of the wire: see Accept, StampQuery, StampReply and Candidate. */
void memo_learn(uint64_t user, bytes_t learned);
Wire__StampReply memo_answer(uint64_t user, const Wire__StampQuery *query, struct arena *arena);
bytes_t memo_stamps(uint64_t user, const struct entry *entry, struct arena *arena);

/* Before the index's thread starts. What an earlier boot learned is dropped: device numbers change,
 * and after a power cut a file may have its old stamp but not its content. */
void memo_load(struct db *db);

/* Moves what was learned since the last call into `changes`, for memo_save(). */
void memo_take_changes(struct buf *changes);
void memo_save(struct db *db, const struct buf *changes);

#endif
