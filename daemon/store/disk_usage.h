/* The room that entries take on the disk, which is what the limits on size count. Index thread.
 *
 * An entry's `size` is the bytes of its content. Its overhead is the rest: whole blocks, inodes,
 * its folder and its rows. See schema_additions for the tables. */
#ifndef DAEMON_STORE_DISK_USAGE_H
#define DAEMON_STORE_DISK_USAGE_H

#include "daemon/store/index.h"

#include <stdint.h>

/* SQL for the room of a row of `table`, which is entries or retired. */
#define DISK_BYTES(table) "size + ifnull((SELECT bytes FROM overhead WHERE id = " table ".id), 0)"

/* SQL for the room of a row of usage, and of all retired folders in a query of retired_usage. */
#define SCOPE_DISK_BYTES \
    "bytes + ifnull((SELECT total FROM overhead_usage WHERE owner = usage.scope), 0)"
#define RETIRED_DISK_BYTES "bytes + ifnull((SELECT total FROM overhead_usage WHERE owner = ''), 0)"

/* Measures the folder of an entry or a retired row, unless its overhead is known. */
void disk_usage_count(struct db *db, const char *scope, uint64_t id);

#endif
