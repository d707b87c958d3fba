#include "daemon/store/store.h"

#include "base/container_of.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/store/catalog.h"
#include "daemon/store/entry_folder.h"
#include "daemon/store/evict.h"
#include "daemon/store/holds.h"
#include "daemon/store/memo.h"
#include "daemon/store/sweep.h"

#include "daemon/store/db.h"
#include <stdlib.h>
#include <uv.h>

struct saving {
    struct task task;
    struct buf uses, stamps;
};

static void run_saving(struct task *task, struct db *db)
{
    struct saving *saving = container_of(task, struct saving, task);
    holds_save(db, &saving->uses);
    memo_save(db, &saving->stamps);
}

static void end_saving(struct task *task, const struct error *error)
{
    struct saving *saving = container_of(task, struct saving, task);
    if (error)
        log_debug("save recent use: %s", error->message);
    buf_free(&saving->uses);
    buf_free(&saving->stamps);
    free(saving);
}

static void save_changes(bool stamps)
{
    struct saving *saving = malloc(sizeof *saving);
    if (!saving)
        return;
    *saving = (struct saving){{run_saving, end_saving}};
    holds_take_changes(&saving->uses);
    if (stamps)
        memo_take_changes(&saving->stamps);
    if (saving->uses.size || saving->stamps.size)
        index_submit(&saving->task);
    else
        end_saving(&saving->task, NULL);
}

void store_submit(struct task *task)
{
    save_changes(false);
    index_submit(task);
}

static void on_reopened(void)
{
    entry_cache_clear();
    sweep_start();
}

bool store_open(void (*cache_dir_taken)(void), struct error *error)
{
    if (sodium_init() < 0)
        return fail(error, ERR_SYSTEM, "libsodium could not start");
    struct index_handlers handlers = {
        .load = memo_load, .reopened = on_reopened, .cache_dir_taken = cache_dir_taken};
    if (!index_open(&handlers, error))
        return false;
    sweep_start();
    evict_start(NULL, NULL);
    return true;
}

void store_stop(void)
{
    sweep_stop();
    evict_stop();
}

void store_close(void)
{
    save_changes(true);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    index_close();
    entry_cache_clear();
}

void store_tick(void)
{
    save_changes(true);
    evict_start(NULL, NULL);
}

struct lookup {
    struct task task;
    struct digest key;
    struct entry_list variants;
    void (*found)(void *data, const struct entry_list *variants);
    void *data;
};

static void run_lookup(struct task *task, struct db *db)
{
    struct lookup *lookup = container_of(task, struct lookup, task);
    struct entry_list *variants = &lookup->variants;
    sqlite3_stmt *query = db_query(db, "SELECT id FROM entries WHERE key = ?", "b",
                                   bytes_of(&lookup->key, DIGEST_SIZE));
    struct buf entries = {0};
    while (db_row(db, query)) {
        struct entry *entry = catalog_load(db, sqlite3_column_int64(query, 0));
        if (entry)
            buf_add(&entries, &entry, sizeof entry);
        if (entries.failed) {
            entry_unref(entry);
            db_out_of_memory(db);
        }
    }
    *variants = (struct entry_list){(struct entry **)entries.data, entries.size / sizeof(void *)};
}

static void end_lookup(struct task *task, const struct error *error)
{
    struct lookup *lookup = container_of(task, struct lookup, task);
    if (error) {
        log_warning("look up %s: %s", hex(&lookup->key, 6).text, error->message);
        entry_list_free(&lookup->variants);
    }
    lookup->found(lookup->data, &lookup->variants);
    entry_cache_add(&lookup->key, &lookup->variants);
    free(lookup);
}

void store_look_up(const struct digest *key, void (*found)(void *data, const struct entry_list *),
                   void *data)
{
    const struct entry_list *hot = entry_cache_find(key);
    struct lookup *lookup = hot ? NULL : malloc(sizeof *lookup);
    if (!lookup) {
        found(data, hot ? hot : &(struct entry_list){0});
        return;
    }
    *lookup = (struct lookup){{run_lookup, end_lookup}, *key, .found = found, .data = data};
    index_submit(&lookup->task);
}

struct suspicion {
    uv_work_t work;
    struct task task;
    struct entry *entry;
    bool damaged;
    struct error error;
};

static void inspect(uv_work_t *work)
{
    struct suspicion *suspicion = container_of(work, struct suspicion, work);
    suspicion->damaged = !entry_folder_verify(suspicion->entry, &suspicion->error) &&
                         suspicion->error.code == ERR_INVALID;
}

static void run_removal(struct task *task, struct db *db)
{
    catalog_remove(db, container_of(task, struct suspicion, task)->entry->id);
}

static void end_suspicion(struct task *task, const struct error *error)
{
    struct suspicion *suspicion = container_of(task, struct suspicion, task);
    if (error)
        log_warning("remove a damaged entry: %s", error->message);
    entry_unref(suspicion->entry);
    free(suspicion);
}

static void after_inspection(uv_work_t *work, int status)
{
    (void)status;
    struct suspicion *suspicion = container_of(work, struct suspicion, work);
    if (!suspicion->damaged) {
        end_suspicion(&suspicion->task, NULL);
        return;
    }
    log_warning("entry %s is damaged: %s", hex(&suspicion->entry->key, 6).text,
                suspicion->error.message);
    counters[COUNTER_damaged]++;
    store_submit(&suspicion->task);
}

void store_verify_entry(struct entry *entry)
{
    struct suspicion *suspicion = malloc(sizeof *suspicion);
    if (!suspicion)
        return;
    *suspicion =
        (struct suspicion){.task = {run_removal, end_suspicion, true}, .entry = entry_ref(entry)};
    uv_queue_work(uv_default_loop(), &suspicion->work, inspect, after_inspection);
}
