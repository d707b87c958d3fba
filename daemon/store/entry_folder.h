/* An entry's folder of outputs. These block, so they are for any thread but the loop's. */
#ifndef DAEMON_STORE_ENTRY_FOLDER_H
#define DAEMON_STORE_ENTRY_FOLDER_H

#include "daemon/store/cache_dir.h"
#include "daemon/store/entry.h"
#include "proto/channel.h"

/* Where the folder is put together, out of every client's sight. */
struct path entry_folder_staging_path(const struct entry *entry);

/* Creates the file for one output in the staging folder. Returns its descriptor, or -1 with errno.
 */
int entry_folder_create_output(const struct entry *entry, const Wire__Output *output);

/* Copies each output to the staging path from its descriptor, and sets its size and digest from the
 * bytes that were written: the sender cannot change the stored copy. */
bool entry_folder_stage(struct entry *entry, const struct descriptors *outputs, uint64_t limit,
                        struct error *error);

/* Moves the staged folder into the store. */
bool entry_folder_commit(const struct entry *entry, struct error *error);

/* Removes the folder, whether it is staged or in the store. */
void entry_folder_discard(const struct entry *entry);

bool entry_folder_open(const struct entry *entry, struct descriptors *outputs, struct error *error);

/* ERR_INVALID if an output is missing or is not what the entry says. */
bool entry_folder_verify(const struct entry *entry, struct error *error);

#endif
