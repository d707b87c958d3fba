/* The store as the rest of the daemon sees it. Loop thread; nothing here waits for a disk. */
#ifndef DAEMON_STORE_STORE_H
#define DAEMON_STORE_STORE_H

#include "daemon/store/hot.h"
#include "daemon/store/index.h"

bool store_open(struct error *error); /* after cache_dir_open() */
void store_stop(void);                /* ends the work in the background */
void store_close(void);               /* once the loop has ended */
void store_tick(void);                /* saves recent use, checks the folder, and evicts */
void store_reopened(void);            /* the index was replaced by a new one */

/* Like index_submit(), but the task sees every hit so far. */
void store_submit(struct task *task);

/* Calls `found` with every entry that has this key, perhaps at once. An error counts as none. */
void store_look_up(const struct digest *key, void (*found)(void *data, const struct variants *),
                   void *data);

/* Removes the entry if its files are not what it says. */
void store_suspect(struct entry *entry);

#endif
