/* A folder's free space and mount options, which `doctor` finds for its own folders and the daemon
 * for the store. This blocks. Any thread. */
#ifndef PROTO_DISK_H
#define PROTO_DISK_H

#include "admin.pb-c.h"
#include "base/arena.h"

/* What an ordinary user may still take. INT64_MAX where there is no limit, or it is not known. */
struct disk_room {
    int64_t bytes, inodes;
};

struct disk_room disk_free(const char *folder);

Admin__Disk disk_inspect(struct arena *arena, const char *folder);

#endif
