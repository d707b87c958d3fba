/* Lets a thread_job use the index. Any thread but the loop's and the index's. */
#ifndef DAEMON_STORE_INDEX_CALL_H
#define DAEMON_STORE_INDEX_CALL_H

#include "daemon/store/index.h"

/* Runs `function` in a task on the index thread, and waits until the task is committed. */
bool index_call(void (*function)(void *data, struct db *db), void *data, struct error *error);

#endif
