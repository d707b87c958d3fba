/* Takes an entry from another node into the store. */
#ifndef DAEMON_STORE_IMPORT_H
#define DAEMON_STORE_IMPORT_H

#include "daemon/store/entry.h"
#include "daemon/store/index.h"

/* An entry from the bytes of a wire.Entry, with its key but without `digests`; or NULL. No I/O. */
struct entry *store_import_parse(bytes_t record, const char *scope, struct error *error);

/* Gives exactly the bytes asked for. */
typedef bool store_import_read_fn(void *data, void *bytes, size_t size, struct error *error);

/* A thread_job's thread. store_import_begin() makes the entry's staging folder, and
 * store_import_output() writes one output there. Content that is not what the entry says is
 * ERR_INVALID. entry_folder_discard() cleans up.
 */
bool store_import_begin(const struct entry *entry, struct error *error);
bool store_import_output(const struct entry *entry, const Wire__Output *output,
                         store_import_read_fn *read, void *data, struct error *error);

/* Index thread. Whether the store has an entry with this key, scope and manifest. */
bool store_import_is_known(struct db *db, const struct entry *entry);

/* Index thread. Moves the staged folder into the store, and adds the row. */
void store_import_commit(struct db *db, const struct entry *entry);

#endif
