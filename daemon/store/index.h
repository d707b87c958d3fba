/* The index's thread. The loop hands it tasks, which run one at a time and end in the same order.
 * Loop thread, but for a task's `run`. */
#ifndef DAEMON_STORE_INDEX_H
#define DAEMON_STORE_INDEX_H

#include "base/error.h"

struct db; /* the open index; only daemon/store sees its fields */

struct task {
    /* On the index thread, in a transaction. Not called while the index cannot be opened. Keep it
     * to a few milliseconds: look-ups wait behind it. */
    void (*run)(struct task *task, struct db *db);
    /* Back on the loop, with NULL if the transaction was committed. It may free the task. */
    void (*done)(struct task *task, const struct error *error);
    bool verify; /* first make sure that the cache folder and the index are still there */

    /* private */
    struct task *prev, *next;
    const struct error *error;
    struct index_change *changes;
    bool reopened, cache_dir_taken;
};

struct index_handlers {
    void (*load)(struct db *db);   /* within index_open(), before the thread starts */
    void (*reopened)(void);        /* the index file was replaced by a new one */
    void (*cache_dir_taken)(void); /* another daemon has locked the cache folder */
};

/* Opens the index, setting a corrupt one aside, and starts the thread. Copies `handlers`. */
bool index_open(const struct index_handlers *handlers, struct error *error);
void index_close(void); /* once the loop has ended */

/* Most callers want store_submit(), which first saves what the loop knows about recent use. */
void index_submit(struct task *task);

/* For a running task: rolls the task back, and gives `done` the error. The first failure wins. */
void index_fail(struct db *db, const struct error *error);
void index_fail_memory(struct db *db);

/* For a running task: the entries with this key have changed. */
void index_changed(struct db *db, const void *key);

#endif
