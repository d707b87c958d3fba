/* The index's tables, and how an older index is brought up to date. Index thread. */
#ifndef DAEMON_STORE_SCHEMA_H
#define DAEMON_STORE_SCHEMA_H

#include "daemon/store/db.h"

/* Script N takes an index from version N to N + 1. A released script is never edited. */
extern const char *const schema_migrations[];
extern const int schema_version;

/* Opens the file, creating or migrating it in one transaction. An index of a version past `count`
 * is refused with ERR_INVALID, and left as it is. The cause of a failure is in `db`. */
bool schema_open(struct db *db, const char *path, const char *const *migrations, int count);

/* Run at each opening. These tables need no new version: their triggers keep them right while an
 * older release uses the index, as when two virtual environments share a cache folder. */
extern const char schema_additions[];

#endif
