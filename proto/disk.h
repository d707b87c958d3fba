/* What `doctor` asks about a folder, of the daemon's and of its own. This blocks. Any thread. */
#ifndef PROTO_DISK_H
#define PROTO_DISK_H

#include "admin.pb-c.h"
#include "base/arena.h"

Admin__Disk disk_inspect(struct arena *arena, const char *folder);

#endif
