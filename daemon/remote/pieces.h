/* Reads a remote entry's pieces as one stream of bytes. A thread job's thread. */
#ifndef DAEMON_REMOTE_PIECES_H
#define DAEMON_REMOTE_PIECES_H

#include "daemon/remote/remote_entry.h"

struct pieces;

/* NULL if memory ran out. The time that the download may take starts here. */
struct pieces *pieces_open(const struct remote_entry *remote, struct counter_deltas *deltas);
void pieces_close(struct pieces *pieces); /* takes NULL */

/* A store_import_read_fn. */
bool pieces_read(void *pieces, void *bytes, size_t size, struct error *error);

#endif
