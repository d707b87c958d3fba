#include "daemon/core/state_machine.h"

#include "daemon/core/log.h"

#include <inttypes.h>
#include <stdlib.h>

int state_machine_move(const struct state *table, const char *what, uint64_t id, int from, int to)
{
    bool allowed = table[from].next & TO(to);
    log_line(allowed ? LOG_LEVEL_DEBUG : LOG_LEVEL_ERROR, "%s %" PRIu64 ": %s -> %s%s", what, id,
             table[from].name, table[to].name, allowed ? "" : " is not allowed");
    if (!allowed)
        abort();
    return to;
}
