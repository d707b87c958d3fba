/* The method "stats". */
#include "daemon/admin/call.h"
#include "daemon/admin/hooks.h"
#include "daemon/core/counters.h"
#include "daemon/core/settings.h"
#include "daemon/scheduler/job.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/query.h"

#include <unistd.h>

#define UNIT(unit) ADMIN__FIGURE__UNIT__##unit

static Admin__Figure *new_figure(struct admin_call *call, char *name, uint64_t value,
                                 Admin__Figure__Unit unit, bool total, char *help)
{
    Admin__Figure *message = call_message(call, &admin__figure__descriptor);
    if (message)
        *message = (Admin__Figure){.base = message->base,
                                   .name = name,
                                   .value = value,
                                   .unit = unit,
                                   .total = total,
                                   .help = help};
    return message;
}

static void add_figure(struct admin_call *call, Admin__Stats *stats, char *name, uint64_t value,
                       Admin__Figure__Unit unit, bool total, char *help)
{
    ARENA_PUSH(&call->arena, stats->figures, stats->n_figures,
               new_figure(call, name, value, unit, total, help));
}

static ProtobufCMessage *measure_store(struct admin_call *call, struct db *db)
{
    Admin__Stats *stats = call_message(call, &admin__stats__descriptor);
    if (!stats)
        return NULL;
    struct store_usage usage = query_usage(db);
    add_figure(call, stats, "entries", usage.entries, UNIT(COUNT), false, "Entries in the store");
    add_figure(call, stats, "bytes", usage.bytes, UNIT(BYTES), false, "Size of those entries");
    add_figure(call, stats, "retired_bytes", usage.retired_bytes, UNIT(BYTES), false,
               "Size of the removed entries whose paths may still be in use");
    add_figure(call, stats, "disk_bytes", usage.disk_bytes, UNIT(BYTES), false,
               "Room that both kinds take on the disk, which the size cap limits");
    add_figure(call, stats, "free_bytes", cache_dir_free_bytes(), UNIT(BYTES), false,
               "Room on the store's disk");
    return &stats->base;
}

static void add_counters(struct admin_call *call, ProtobufCMessage *reply)
{
    Admin__Stats *stats = (Admin__Stats *)reply;
#define COUNTER(name, unit, meaning) \
    add_figure(call, stats, #name, counters[COUNTER_##name], UNIT(unit), true, meaning);
#include "daemon/core/counters.def"
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        ARENA_PUSH(&call->arena, stats->uncached, stats->n_uncached,
                   new_figure(call, reason_name(reason), uncached_counters[reason], UNIT(COUNT),
                              true, reason_meaning(reason)));
    struct pool_load load = jobs_load();
    add_figure(call, stats, "running", load.running, UNIT(COUNT), false, "Builds running now");
    add_figure(call, stats, "queued", load.queued, UNIT(COUNT), false,
               "Builds waiting for a worker");
    add_figure(call, stats, "waiting", load.waiters, UNIT(COUNT), false,
               "Requests waiting for a build");
    add_figure(call, stats, "clients", admin_hooks.count_clients(), UNIT(COUNT), false,
               "Connections open now");
    add_figure(call, stats, "workers", load.workers, UNIT(COUNT), false,
               "Builds that may run at once");
    add_figure(call, stats, "memory_budget", load.memory_budget, UNIT(BYTES), false,
               "Memory for all builds");
    add_figure(call, stats, "max_size", settings->max_size, UNIT(BYTES), false,
               "The store's size cap");
    add_figure(call, stats, "max_entries", settings->max_entries, UNIT(COUNT), false,
               "The store's entry cap");
    stats->release = KERNCACHE_VERSION;
    stats->cache_dir = (char *)cache_dir_root();
    stats->pid = getpid();
    call_reply(call, reply, NULL);
}

void call_stats(struct admin_call *call, const Admin__Empty *body)
{
    (void)body;
    call_query(call, measure_store, add_counters);
}
