/* One round of the work that any of a user's nodes may do for all: trimming the home store, and
 * clearing away the folders of hosts. A thread job's thread. */
#ifndef DAEMON_HOME_UPKEEP_H
#define DAEMON_HOME_UPKEEP_H

#include "base/shared_folder/trim.h"
#include "daemon/home/home_store.h"

/* What a round does beyond what is due. */
struct upkeep_wishes {
    bool trim;
    bool halve;          /* a write has found no room */
    int64_t share_since; /* if not 0: upload the node's entries from this time on */
};

struct upkeep {
    struct home_writer writer;
    struct trim_limits limits;
    struct upkeep_wishes wishes;
    const char *cache_folder; /* whose hosts' folders are cleared away */
    bool keeps_entries;       /* a host's folder goes only once the home store has its entries */
};

void upkeep_run(struct upkeep *upkeep);

/* Whether the store must give way to others' files on its disk. */
bool upkeep_lacks_room(const struct home_writer *writer);

#endif
