/* Writes to the home store. Look-ups reach it as they do any remote store. A thread job's thread,
 * unless noted. */
#ifndef DAEMON_HOME_HOME_STORE_H
#define DAEMON_HOME_HOME_STORE_H

#include "daemon/home/home_folder.h"
#include "daemon/remote/cluster.h"
#include "daemon/store/entry.h"

enum {
    FILES_FOR_AN_ENTRY = 2
};

/* What one thread job needs in order to write. */
struct home_writer {
    struct cluster *cluster; /* with the home store alone; NULL if that cannot be written */
    struct key_pair key;
    struct counter_deltas deltas;
    uint64_t min_free;
};

/* Loop thread. The writers that begin from now on are for this folder. */
void home_store_use(const struct home_folder *home);
void home_writer_begin(struct home_writer *writer);
void home_writer_end(struct home_writer *writer);

const char *home_writer_folder(const struct home_writer *writer);

bool home_store_takes(const struct entry *entry); /* any thread */
bool home_store_has(struct home_writer *writer, const struct entry *entry);

enum home_outcome {
    HOME_STORED,
    HOME_REFUSED, /* the entry is damaged, or too large for the limit or the room that is left */
    HOME_FULL,
    HOME_FAILED
};

enum home_outcome home_store_put(struct home_writer *writer, const struct entry *entry);

/* Deletes every entry with this key. */
bool home_store_delete(struct home_writer *writer, const struct digest *key, struct error *error);

#endif
