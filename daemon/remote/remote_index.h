/* The objects in a remote store: their names, and the signed records of a key's remote index. No
 * I/O. Any thread.
 *
 *     AUDIENCE.KEY.v1       a bundle.RemoteIndex: the signed records with that key
 *     AUDIENCE.RECORD.N     piece N of a record's outputs, which are joined and cut evenly
 *     AUDIENCE.KEY.lease    on Redis, while a node builds
 *     AUDIENCE.KEY.next     a bundle.Trail: what a run asked for after that key
 *     AUDIENCE.0.withdrawn  a bundle.Withdrawals; the 0 stands for a digest of zeros
 */
#ifndef DAEMON_REMOTE_REMOTE_INDEX_H
#define DAEMON_REMOTE_REMOTE_INDEX_H

#include "daemon/remote/cluster.h"
#include "daemon/store/entry.h"
#include "proto/signature.h"

struct object_name remote_index_name(const char *audience, const struct digest *key);
struct object_name remote_index_lease_name(const char *audience, const struct digest *key);
struct object_name remote_index_trail_name(const char *audience, const struct digest *key);
struct object_name remote_index_withdrawals_name(const char *audience);
struct object_name remote_index_piece_name(const char *audience, const struct digest *record,
                                           uint64_t number);

/* The digest that a record's signature covers. The digest also names the pieces. */
struct digest remote_index_record_digest(const char *audience, const struct digest *key,
                                         bytes_t entry);

/* A signed record of `entry`, in the arena, or NULL. */
Bundle__Record *remote_index_make_record(const struct entry *entry, const char *audience,
                                         const struct key_pair *pair, struct arena *arena);

/* A new entry in the local scope of `shared_scope`, if a trusted key signed the record for this
 * audience and key. */
struct entry *remote_index_open_record(const Bundle__Record *record,
                                       const struct shared_scope *shared_scope,
                                       const struct digest *key, const struct keyring *trusted,
                                       struct error *error);

/* Returns the packed remote index `old` with `record` in front, cut to MAX_VARIANTS and
 * MAX_OBJECT_BYTES. A malformed `old` counts as empty. */
bytes_t remote_index_add(bytes_t old, Bundle__Record *record, struct arena *arena);

#endif
