#include "daemon/store/sweep.h"

#include "base/files.h"
#include "daemon/core/log.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/disk_usage.h"
#include "daemon/store/evict.h"
#include "daemon/store/store.h"

#include "daemon/store/db.h"
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FOLDERS_AT_ONCE = 256,
    ID_DIGITS = 16
};

/* Folders move into the store on the index thread too, so none is seen ahead of its row. */
static struct {
    struct task task;
    DIR *scopes, *folders;
    char scope[NAME_MAX + 1];
    bool running, again, stopped;
} sweep;

static void close_folder(DIR **folder)
{
    if (*folder)
        closedir(*folder);
    *folder = NULL;
}

/* The next name in any scope's folder. NULL at the end. */
static const char *next_name(void)
{
    while (sweep.scopes) {
        struct dirent *item = sweep.folders ? readdir(sweep.folders) : NULL;
        if (item)
            return item->d_name;
        close_folder(&sweep.folders);
        item = readdir(sweep.scopes);
        if (!item) {
            close_folder(&sweep.scopes);
        } else if (item->d_name[0] != '.' && strlen(item->d_name) < SCOPE_SIZE) {
            snprintf(sweep.scope, sizeof sweep.scope, "%s", item->d_name);
            sweep.folders = open_folder(cache_dir_path("store/%s", sweep.scope).text);
        }
    }
    return NULL;
}

static void run(struct task *task, struct db *db)
{
    (void)task;
    if (!sweep.scopes)
        sweep.scopes = open_folder(cache_dir_path("store").text);
    for (int count = 0; count < FOLDERS_AT_ONCE; count++) {
        const char *name = next_name();
        if (!name)
            break;
        char *end;
        uint64_t id = strtoull(name, &end, 16);
        if (*end || end - name != ID_DIGITS)
            continue;
        if (!db_number(db, "SELECT 1 FROM entries WHERE id = ?", "i", id))
            db_run(db, "INSERT OR IGNORE INTO retired VALUES (?, ?, 0, 0)", "it", id, sweep.scope);
        disk_usage_count(db, sweep.scope, id); /* release 0.1 counts no overhead */
    }
}

static void done(struct task *task, const struct error *error)
{
    if (error)
        log_warning("sweep the store: %s", error->message);
    if (!error && !sweep.stopped && sweep.scopes) {
        index_submit(task);
        return;
    }
    close_folder(&sweep.folders);
    close_folder(&sweep.scopes);
    sweep.running = false;
    evict_start(NULL, NULL);
    if (sweep.again)
        sweep_start();
}

void sweep_start(void)
{
    sweep.again = sweep.running;
    if (sweep.running || sweep.stopped)
        return;
    sweep.running = true;
    sweep.task = (struct task){.run = run, .done = done};
    index_submit(&sweep.task);
}

void sweep_stop(void)
{
    sweep.stopped = true;
}
