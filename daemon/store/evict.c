#include "daemon/store/evict.h"

#include "base/files.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/core/pause_point.h"
#include "daemon/core/settings.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/eviction_round.h"
#include "daemon/store/store.h"

#include "daemon/store/db.h"
#include <stdlib.h>
#include <utlist.h>
#include <uv.h>

struct watcher {
    evicted_fn *done;
    void *data;
    struct amount freed;
    struct watcher *next;
};

/* A pass is rounds of: choose (index thread), delete (thread pool). The rows of the folders deleted
 * go at the start of the next round, so that a crash leaves no folder without a row. */
static struct {
    struct task task;
    uv_work_t work;
    struct victims victims;
    bool running, again, stopped, failing;
    bool delete_failed;
    struct error error;
    struct watcher *watchers;
} pass;

static void start_round(bool first);

static void end_pass(const struct error *error)
{
    if (error && !pass.failing)
        log_warning("evict: %s", error->message);
    pass.failing = error;
    pass.running = false;
    pass.victims.folder_count = 0;
    struct watcher *watchers = pass.watchers, *watcher, *next;
    pass.watchers = NULL;
    LL_FOREACH_SAFE (watchers, watcher, next) {
        watcher->done(watcher->data, watcher->freed, error);
        free(watcher);
    }
}

static void delete_folders(uv_work_t *work)
{
    (void)work;
    pause_point("before-delete");
    pass.delete_failed = false;
    for (size_t i = 0; i < pass.victims.folder_count; i++) {
        const struct victim *victim = &pass.victims.folders[i];
        if (!remove_tree(cache_dir_entry_path(victim->scope, victim->id).text, &pass.error))
            pass.delete_failed = true;
    }
    pause_point("after-delete");
}

static void after_deleting(uv_work_t *work, int status)
{
    (void)work, (void)status;
    for (struct watcher *watcher = pass.watchers; watcher; watcher = watcher->next)
        for (size_t i = 0; i < pass.victims.folder_count; i++)
            watcher->freed.bytes += pass.victims.folders[i].size;
    if (pass.delete_failed)
        end_pass(&pass.error);
    else
        start_round(false);
}

static void choose(struct task *task, struct db *db)
{
    (void)task;
    for (size_t i = 0; i < pass.victims.folder_count; i++)
        db_run(db, "DELETE FROM retired WHERE id = ?", "i", pass.victims.folders[i].id);
    victims_choose(db, &pass.victims);
    if (pass.victims.removed)
        pause_point("before-evict-commit");
}

static void after_choosing(struct task *task, const struct error *error)
{
    (void)task;
    if (error) {
        end_pass(error);
        return;
    }
    counters[COUNTER_evicted] += pass.victims.removed;
    for (struct watcher *watcher = pass.watchers; watcher; watcher = watcher->next)
        watcher->freed.entries += (int64_t)pass.victims.removed;
    if (pass.victims.folder_count)
        uv_queue_work(uv_default_loop(), &pass.work, delete_folders, after_deleting);
    else if (pass.victims.removed || pass.again)
        start_round(false);
    else
        end_pass(NULL);
}

static void start_round(bool first)
{
    if (pass.stopped) {
        end_pass(pass.watchers ? &(struct error){ERR_DAEMON, .message = "the daemon is stopping"}
                               : NULL);
        return;
    }
    struct victims *victims = &pass.victims;
    victims->cap = (struct amount){(int64_t)or_unlimited(settings->max_size),
                                   (int64_t)or_unlimited(settings->max_entries)};
    victims->user_bytes = (int64_t)or_unlimited(settings->max_size_per_user);
    victims->min_free = (int64_t)settings->min_free;
    victims->max_age = (int64_t)or_unlimited(settings->max_age);
    victims->grace = (int64_t)settings->grace_period;
    victims->forced = pass.watchers;
    pass.running = true;
    pass.again = false;
    pass.task = (struct task){choose, after_choosing, first};
    store_submit(&pass.task);
}

void evict_start(evicted_fn *done, void *data)
{
    if (done) {
        struct watcher *watcher = malloc(sizeof *watcher);
        if (!watcher) {
            done(data, (struct amount){0}, &out_of_memory);
            return;
        }
        *watcher = (struct watcher){done, data};
        LL_PREPEND(pass.watchers, watcher);
    }
    pass.again = true;
    if (!pass.running)
        start_round(true);
}

void evict_stop(void)
{
    pass.stopped = true;
}
