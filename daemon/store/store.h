/* The store as the rest of the daemon sees it. Loop thread; nothing here waits for a disk. */
#ifndef DAEMON_STORE_STORE_H
#define DAEMON_STORE_STORE_H

#include "daemon/store/entry_cache.h"
#include "daemon/store/index.h"

/* After cache_dir_open(). `cache_dir_taken` is called if another daemon locks the cache folder,
 * which can happen when the folder is removed and made again. */
bool store_open(void (*cache_dir_taken)(void), struct error *error);
void store_stop(void);  /* ends the work in the background */
void store_close(void); /* once the loop has ended */
void store_tick(void);  /* saves recent use, checks the folder, and evicts */

/* Like index_submit(), but the task sees every hit so far. */
void store_submit(struct task *task);

/* Calls `found` with every entry that has this key, perhaps at once. An error counts as none. */
void store_look_up(const struct digest *key, void (*found)(void *data, const struct entry_list *),
                   void *data);

/* Hashes the outputs in the background, and removes the entry if one is missing or altered. */
void store_verify_entry(struct entry *entry);

#endif
