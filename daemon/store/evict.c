#include "daemon/store/evict.h"

#include "base/files.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/core/pause_point.h"
#include "daemon/core/settings.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/eviction_round.h"
#include "daemon/store/room.h"
#include "daemon/store/store.h"

#include "daemon/store/db.h"
#include <stdlib.h>
#include <utlist.h>
#include <uv.h>

struct eviction_waiter {
    evicted_fn *done;
    void *data;
    struct amount freed;
    struct eviction_waiter *next;
};

/* A pass is rounds of: choose (index thread), delete (thread pool). The rows of the folders deleted
 * go at the start of the next round, so that a crash leaves no folder without a row. */
static struct {
    struct task task;
    uv_work_t work;
    struct eviction_round round;
    bool running, again, stopped, failing;
    bool delete_failed;
    struct error error;
    struct eviction_waiter *waiters;
} pass;

static void start_round(bool first);

static void end_pass(const struct error *error)
{
    if (error && !pass.failing)
        log_warning("evict: %s", error->message);
    pass.failing = error;
    pass.running = false;
    pass.round.folder_count = 0;
    struct eviction_waiter *waiters = pass.waiters, *waiter, *next;
    pass.waiters = NULL;
    LL_FOREACH_SAFE (waiters, waiter, next) {
        waiter->done(waiter->data, waiter->freed, error);
        free(waiter);
    }
}

static void delete_folders(uv_work_t *work)
{
    (void)work;
    pause_point("before-delete");
    pass.delete_failed = false;
    for (size_t i = 0; i < pass.round.folder_count; i++) {
        const struct eviction_item *item = &pass.round.folders[i];
        if (!remove_tree(cache_dir_entry_path(item->scope, item->id).text, &pass.error))
            pass.delete_failed = true;
    }
    pause_point("after-delete");
}

static void after_deleting(uv_work_t *work, int status)
{
    (void)work, (void)status;
    for (struct eviction_waiter *waiter = pass.waiters; waiter; waiter = waiter->next)
        for (size_t i = 0; i < pass.round.folder_count; i++)
            waiter->freed.bytes += pass.round.folders[i].size;
    if (pass.delete_failed)
        end_pass(&pass.error);
    else
        start_round(false);
}

static void choose(struct task *task, struct db *db)
{
    (void)task;
    for (size_t i = 0; i < pass.round.folder_count; i++)
        db_run(db, "DELETE FROM retired WHERE id = ?", "i", pass.round.folders[i].id);
    eviction_round_choose(db, &pass.round);
    if (pass.round.removed)
        pause_point("before-evict-commit");
}

static void after_choosing(struct task *task, const struct error *error)
{
    (void)task;
    if (error) {
        end_pass(error);
        return;
    }
    counters[COUNTER_evicted] += pass.round.removed;
    for (struct eviction_waiter *waiter = pass.waiters; waiter; waiter = waiter->next)
        waiter->freed.entries += (int64_t)pass.round.removed;
    if (pass.round.folder_count)
        uv_queue_work(uv_default_loop(), &pass.work, delete_folders, after_deleting);
    else if (pass.round.removed || pass.again)
        start_round(false);
    else
        end_pass(NULL);
}

static void start_round(bool first)
{
    if (pass.stopped) {
        static const struct error stopping = {.code = ERR_DAEMON,
                                              .message = "the daemon is stopping"};
        end_pass(pass.waiters ? &stopping : NULL);
        return;
    }
    struct eviction_round *round = &pass.round;
    round->cap = (struct amount){.bytes = (int64_t)or_unlimited(settings->max_size),
                                 .entries = (int64_t)or_unlimited(settings->max_entries)};
    round->user_bytes = (int64_t)or_unlimited(settings->max_size_per_user);
    round->min_free = (int64_t)settings->min_free;
    room_set_min_free(settings->min_free);
    round->max_age = (int64_t)or_unlimited(settings->max_age);
    round->grace = (int64_t)settings->grace_period;
    round->forced = pass.waiters;
    pass.running = true;
    pass.again = false;
    pass.task = (struct task){.run = choose, .done = after_choosing, .verify = first};
    store_submit(&pass.task);
}

void evict_start(evicted_fn *done, void *data)
{
    if (done) {
        struct eviction_waiter *waiter = malloc(sizeof *waiter);
        if (!waiter) {
            done(data, (struct amount){0}, &out_of_memory);
            return;
        }
        *waiter = (struct eviction_waiter){.done = done, .data = data};
        LL_PREPEND(pass.waiters, waiter);
    }
    pass.again = true;
    if (!pass.running)
        start_round(true);
}

void evict_stop(void)
{
    pass.stopped = true;
}
