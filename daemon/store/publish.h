/* Adds one entry to the store: first the bytes, then the row. Loop thread. */
#ifndef DAEMON_STORE_PUBLISH_H
#define DAEMON_STORE_PUBLISH_H

#include "daemon/store/entry.h"
#include "proto/channel.h"

/* `entry` is NULL with an error. To use `entry` after this callback, take a reference and a hold.
 */
typedef void published_fn(void *data, struct entry *entry, const struct error *error);

/* Copies `wire`, and takes the descriptors, one for each output. Unless `listed`, no request will
 * find the entry, and its files go after their grace period. May call `done` at once. */
void store_publish(const Wire__Entry *wire, const char *scope, struct descriptors *outputs,
                   bool listed, published_fn *done, void *data);

/* `share` gets each new entry that is listed, and calls `shared` when its publication may end. */
typedef void share_fn(struct entry *entry, void (*shared)(void *data), void *data);
void store_share_with(share_fn *share);

#endif
