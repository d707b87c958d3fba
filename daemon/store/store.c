#include "daemon/store/store.h"

#include "base/container_of.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/store/catalog.h"
#include "daemon/store/copy_up.h"
#include "daemon/store/entry_folder.h"
#include "daemon/store/evict.h"
#include "daemon/store/holds.h"
#include "daemon/store/memo.h"
#include "daemon/store/sweep.h"
#include "legacy/marks.h"

#include "daemon/store/db.h"
#include <stdlib.h>
#include <uv.h>

struct save_task {
    struct task task;
    struct buf uses, stamps;
};

static void run_save(struct task *task, struct db *db)
{
    struct save_task *save = container_of(task, struct save_task, task);
    holds_save(db, &save->uses);
    memo_save(db, &save->stamps);
}

static void end_save(struct task *task, const struct error *error)
{
    struct save_task *save = container_of(task, struct save_task, task);
    if (error)
        log_debug("save recent use: %s", error->message);
    buf_free(&save->uses);
    buf_free(&save->stamps);
    free(save);
}

static void save_changes(bool stamps)
{
    struct save_task *save = malloc(sizeof *save);
    if (!save)
        return;
    *save = (struct save_task){.task = {.run = run_save, .done = end_save}};
    holds_take_changes(&save->uses);
    if (stamps)
        memo_take_changes(&save->stamps);
    if (save->uses.size || save->stamps.size)
        index_submit(&save->task);
    else
        end_save(&save->task, NULL);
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
    copy_up_tick();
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
    copy_up_tick();
}

struct lookup_task {
    struct task task;
    struct digest key;
    struct entry_list list;
    void (*found)(void *data, const struct entry_list *list);
    void *data;
};

static void run_lookup(struct task *task, struct db *db)
{
    struct lookup_task *lookup = container_of(task, struct lookup_task, task);
    struct entry_list *list = &lookup->list;
    sqlite3_stmt *query = db_query(db, "SELECT id FROM entries WHERE key = ?", "b",
                                   bytes_of(&lookup->key, DIGEST_SIZE));
    struct buf entries = {0};
    while (db_row(db, query)) {
        struct entry *entry = catalog_load(db, sqlite3_column_int64(query, 0));
        if (entry && legacy_mark(entry->wire->request, entry->wire->product)) {
            entry_unref(entry);
            continue;
        }
        if (entry)
            buf_add(&entries, &entry, sizeof entry);
        if (entries.failed) {
            entry_unref(entry);
            db_out_of_memory(db);
        }
    }
    *list = (struct entry_list){.entries = (struct entry **)entries.data,
                                .count = entries.size / sizeof(void *)};
}

static void end_lookup(struct task *task, const struct error *error)
{
    struct lookup_task *lookup = container_of(task, struct lookup_task, task);
    if (error) {
        log_warning("look up %s: %s", hex(&lookup->key, 6).text, error->message);
        entry_list_free(&lookup->list);
    }
    lookup->found(lookup->data, &lookup->list);
    entry_cache_add(&lookup->key, &lookup->list);
    free(lookup);
}

static void submit_lookup(void *task)
{
    index_submit(task);
}

void store_look_up(const struct digest *key, void (*found)(void *data, const struct entry_list *),
                   void *data)
{
    const struct entry_list *cached = entry_cache_find(key);
    if (cached) {
        found(data, cached);
        return;
    }
    struct lookup_task *lookup = malloc(sizeof *lookup);
    if (!lookup) {
        found(data, &(struct entry_list){0});
        return;
    }
    *lookup = (struct lookup_task){
        .task = {.run = run_lookup, .done = end_lookup}, .key = *key, .found = found, .data = data};
    copy_up(key, submit_lookup, &lookup->task);
}

struct verify_task {
    uv_work_t work;
    struct task task;
    struct entry *entry;
    bool damaged;
    struct error error;
};

static void hash_outputs(uv_work_t *work)
{
    struct verify_task *verify = container_of(work, struct verify_task, work);
    if (!entry_folder_verify(verify->entry, &verify->error))
        verify->damaged = verify->error.code == ERR_INVALID;
}

static void run_removal(struct task *task, struct db *db)
{
    catalog_remove(db, container_of(task, struct verify_task, task)->entry->id);
}

static void end_verify(struct task *task, const struct error *error)
{
    struct verify_task *verify = container_of(task, struct verify_task, task);
    if (error)
        log_warning("remove a damaged entry: %s", error->message);
    entry_unref(verify->entry);
    free(verify);
}

static void after_hashing(uv_work_t *work, int status)
{
    (void)status;
    struct verify_task *verify = container_of(work, struct verify_task, work);
    if (!verify->damaged) {
        end_verify(&verify->task, NULL);
        return;
    }
    log_warning("entry %s is damaged: %s", hex(&verify->entry->key, 6).text, verify->error.message);
    counters[COUNTER_damaged]++;
    store_submit(&verify->task);
}

void store_verify_entry(struct entry *entry)
{
    struct verify_task *verify = malloc(sizeof *verify);
    if (!verify)
        return;
    *verify = (struct verify_task){.task = {.run = run_removal, .done = end_verify, .verify = true},
                                   .entry = entry_ref(entry)};
    uv_queue_work(uv_default_loop(), &verify->work, hash_outputs, after_hashing);
}
