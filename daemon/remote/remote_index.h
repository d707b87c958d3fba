/* How entries lie in a remote store. No I/O. Any thread.
 *
 *     AUDIENCE.KEY.v1       a bundle.Shelf: the signed records with that key
 *     AUDIENCE.RECORD.N     piece N of a record's outputs, which are joined and cut evenly
 *     AUDIENCE.KEY.lease    on Redis, while a node builds
 */
#ifndef DAEMON_REMOTE_REMOTE_INDEX_H
#define DAEMON_REMOTE_REMOTE_INDEX_H

#include "daemon/remote/cluster.h"
#include "daemon/store/entry.h"
#include "proto/signature.h"

struct object_name object_named(const char *audience, const struct digest *digest,
                                const char *suffix);
struct object_name remote_index_piece_name(const char *audience, const struct digest *record,
                                           uint64_t number);

#define SHELF_SUFFIX "v1"
#define LEASE_SUFFIX "lease"

/* What a record's signature is over. It also names the pieces. */
struct digest remote_index_record_digest(const char *audience, const struct digest *key,
                                         bytes_t entry);

/* In the arena, or NULL. */
Bundle__Record *remote_index_make_record(const struct entry *entry, const char *audience,
                                         const struct key_pair *pair, struct arena *arena);

/* A new entry in the shared_scope's scope, if a trusted key signed it for this audience and key. */
struct entry *remote_index_open_record(const Bundle__Record *record,
                                       const struct shared_scope *shared_scope,
                                       const struct digest *key, const struct keyring *trusted,
                                       struct error *error);

/* The remote_index `old`, whatever that holds, with the record in front and within its limits. */
bytes_t remote_index_add(bytes_t old, Bundle__Record *record, struct arena *arena);

#endif
