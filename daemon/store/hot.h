/* The entries of recently used keys, so that a hit need not leave the loop. Loop thread. */
#ifndef DAEMON_STORE_HOT_H
#define DAEMON_STORE_HOT_H

#include "daemon/store/entry.h"

/* Every entry with one key, in any scope. */
struct variants {
    struct entry **entries; /* on the heap */
    size_t count;
};

void variants_free(struct variants *variants);

const struct variants *hot_find(const struct digest *key); /* valid until the next change */
void hot_keep(const struct digest *key, struct variants *variants); /* takes them */
void hot_forget(const struct digest *key);
void hot_clear(void);

#endif
