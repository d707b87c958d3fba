/* Keeps an index file open through corruption, removal and a full disk. Index thread.
 * The cause of a failure is in `db`. */
#ifndef DAEMON_STORE_INDEX_FILE_H
#define DAEMON_STORE_INDEX_FILE_H

#include "daemon/store/db.h"

bool index_file_open(struct db *db);

/* Opens a new index if the old one is closed or gone, and then sets `*reopened`. */
bool index_file_verify(struct db *db, bool *reopened);

/* After a failed task: rolls it back, and deals with the cause where that is possible. */
void index_file_recover(struct db *db);

#endif
