/* An entry whose record has been read from a remote store, and whose outputs are still there. It is
 * made on a thread job's thread, and then handed to the loop. */
#ifndef DAEMON_REMOTE_REMOTE_ENTRY_H
#define DAEMON_REMOTE_REMOTE_ENTRY_H

#include "daemon/remote/remote.h"
#include "daemon/remote/sources.h"

/* It lives in the arena of `entry`, whose references it shares. */
struct remote_entry {
    struct entry *entry;
    struct source source;
    struct digest record; /* names the pieces */
    struct digest build;  /* product_build_digest() */
    struct digest copy;   /* tells this copy from one of the same build in another source */
    /* Of the manifest's rows, but for those about the source files that the key has fingerprints
     * of. A client that has accepted one manifest with this digest has checked all those rows. */
    struct digest common_rows;

    /* Loop thread. */
    struct cluster *cluster;
    bool downloaded; /* or found to be beyond that */
};

/* Reads the key's remote index in each source in turn, until one has usable records that are not
 * among `tried`. A thread job's thread. */
void remote_entries_read(struct remote_entries *found, const struct cluster *cluster,
                         struct sources sources, const struct digest *key,
                         struct remote_tried tried, struct counter_deltas *deltas);

/* The first thing that the loop does with what remote_entries_read() found. */
void remote_entries_adopt(struct remote_entries *found, struct cluster *cluster);

/* Logs why an entry is not taken. One that is `rejected` is a sign of damage or forgery. */
void remote_entry_log_ignored(struct source source, const struct digest *key, bool rejected,
                              const char *why, struct counter_deltas *deltas);

#endif
