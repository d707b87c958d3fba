/* The entries of recently used keys, so that a hit need not leave the loop. Loop thread. */
#ifndef DAEMON_STORE_ENTRY_CACHE_H
#define DAEMON_STORE_ENTRY_CACHE_H

#include "daemon/store/entry.h"

/* Every entry with one key, in any scope. */
struct entry_list {
    struct entry **entries; /* on the heap */
    size_t count;
};

void entry_list_free(struct entry_list *list);

const struct entry_list *
entry_cache_find(const struct digest *key); /* valid until the next change */
void entry_cache_add(const struct digest *key, struct entry_list *list); /* takes the list */
void entry_cache_remove(const struct digest *key);
void entry_cache_clear(void);

#endif
