/* The index's thread. The loop hands it tasks, which run one at a time and end in the same order.
 * Loop thread, but for a task's `run`. */
#ifndef DAEMON_STORE_INDEX_H
#define DAEMON_STORE_INDEX_H

#include "daemon/store/db.h"

struct task {
    /* On the index thread, in a transaction. Not called while the index cannot be opened. Keep it
     * to a few milliseconds: look-ups wait behind it. */
    void (*run)(struct task *task, struct db *db);
    /* Back on the loop, with NULL if the transaction was committed. It may free the task. */
    void (*done)(struct task *task, const struct error *error);
    bool verify; /* first make sure that the cache folder and the index are still there */

    /* private */
    struct task *prev, *next;
    struct error *error;
    struct index_change *changes;
    bool reopened, evicted;
};

/* Opens the index, setting a corrupt one aside, runs `load` on it, and starts the thread. */
bool index_open(void (*load)(struct db *db), struct error *error);
void index_close(void); /* once the loop has ended */

/* Most callers want store_submit(), which first saves what the loop knows about recent use. */
void index_submit(struct task *task);

/* For a running task: the entries with this key have changed. */
void index_changed(struct db *db, const void *key);

#endif
