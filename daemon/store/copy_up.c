#include "daemon/store/copy_up.h"

#include "base/clock.h"
#include "base/container_of.h"
#include "base/files.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"
#include "daemon/store/awaited_job.h"
#include "daemon/store/entry_folder.h"
#include "daemon/store/host_folders.h"
#include "daemon/store/import.h"
#include "daemon/store/index_call.h"
#include "daemon/store/lower_store.h"

#include "daemon/store/db.h"
#include <stdlib.h>
#include <unistd.h>

enum {
    SEARCH_EVERY_MS = 60 * 1000,
    LONGEST_REPORT_WAIT_MS = 2000
};

struct found_store {
    const char *folder;
    struct fingerprint stamp;
    struct lower_store *store; /* NULL if it has a problem */
};

/* The result of one search. */
struct lower_stores {
    struct found_store *items;
    struct lower_report *reports;
    size_t count, report_count;
    struct arena arena;
};

/* One job runs at a time, so the jobs share `in_use` without a lock. */
static struct awaited_group group = {.threads = {.limit = 1, .expendable = true}};
static struct lower_stores in_use;

static struct {
    struct thread_job job;
    int64_t started_ms;
    bool running, ended_once;
    struct lower_stores replaced; /* the loop frees these, since `reported` points into them */
    struct lower_stores reported; /* the loop's copy of `in_use` */
} search;

/* ---- Finding the lower stores ---- */

/* The open store of an earlier search, if its index has not changed since. */
static struct lower_store *take_unchanged(struct lower_stores *earlier,
                                          const struct found_store *source)
{
    for (size_t i = 0; i < earlier->count; i++) {
        struct found_store *other = &earlier->items[i];
        if (strcmp(other->folder, source->folder) != 0 ||
            memcmp(&other->stamp, &source->stamp, sizeof source->stamp) != 0)
            continue;
        struct lower_store *store = other->store;
        other->store = NULL;
        return store;
    }
    return NULL;
}

static void add_source(struct lower_stores *found, const char *folder)
{
    struct index_state state = lower_store_state(folder);
    if (!state.exists)
        return;
    struct error error = {0};
    struct found_store source = {.folder = arena_strdup(&found->arena, folder),
                                 .stamp = state.stamp};
    source.store = take_unchanged(&in_use, &source);
    if (!source.store)
        source.store = lower_store_open(folder, &error);
    if (!source.store && !search.ended_once)
        log_warning("the entries in %s are not used: %s", folder, error.message);
    struct lower_report report = {
        .folder = source.folder,
        .problem = source.store ? "" : arena_strdup(&found->arena, error.message)};
    ARENA_PUSH(&found->arena, found->reports, found->report_count, report);
    size_t before = found->count;
    if (source.store)
        ARENA_PUSH(&found->arena, found->items, found->count, source);
    if (found->count == before)
        lower_store_close(source.store);
}

static void run_search(struct thread_job *job)
{
    (void)job;
    struct lower_stores found = {0};
    if (cache_dir_is_on_node())
        add_source(&found, cache_dir_named());
    struct strings hosts = host_folders_list(&found.arena, cache_dir_named());
    for (size_t i = 0; i < hosts.count; i++)
        add_source(&found, hosts.items[i]);
    for (size_t i = 0; i < in_use.count; i++)
        lower_store_close(in_use.items[i].store);
    search.replaced = in_use;
    in_use = found;
}

static void after_search(struct thread_job *job)
{
    (void)job;
    search.running = false;
    search.ended_once = true;
    search.reported = in_use;
    arena_free(&search.replaced.arena);
    search.replaced = (struct lower_stores){0};
}

void copy_up_tick(void)
{
    if (search.running || (search.ended_once && now_ms() - search.started_ms < SEARCH_EVERY_MS))
        return;
    search.running = true;
    search.started_ms = now_ms();
    search.job = (struct thread_job){.run = run_search, .done = after_search};
    thread_job_start(&group.threads, &search.job);
}

static void do_nothing(struct awaited_job *job)
{
    (void)job;
}

static void free_job(struct awaited_job *job)
{
    free(job);
}

void copy_up_await_search(void (*done)(void *data), void *data)
{
    struct awaited_job *job = search.ended_once ? NULL : malloc(sizeof *job);
    if (!job) {
        done(data);
        return;
    }
    *job = (struct awaited_job){.run = do_nothing, .done = free_job, .resume = done, .data = data};
    awaited_job_start(&group, job, LONGEST_REPORT_WAIT_MS);
}

const struct lower_report *copy_up_reports(size_t *count)
{
    *count = search.reported.report_count;
    return search.reported.reports;
}

/* ---- Copying one entry ---- */

struct entry_copy {
    struct entry *entry;
    bool wanted;
};

static bool (*refuses)(const struct entry *entry);

void copy_up_refuse(bool (*is_refused)(const struct entry *entry))
{
    refuses = is_refused;
}

static void check_refused(void *data)
{
    struct entry_copy *copy = data;
    copy->wanted = !refuses || !refuses(copy->entry);
}

/* A variant that is here already, and may be in use, never makes way for a copy. */
static void check_wanted(void *data, struct db *db)
{
    struct entry_copy *copy = data;
    const struct entry *entry = copy->entry;
    int64_t variants = db_number(
        db, "SELECT count(*) FROM entries INDEXED BY entries_by_key WHERE key = ? AND scope = ?",
        "bt", bytes_of(&entry->key, DIGEST_SIZE), entry->scope);
    copy->wanted = variants < MAX_VARIANTS && !store_import_is_known(db, entry);
}

static void commit(void *data, struct db *db)
{
    struct entry_copy *copy = data;
    check_wanted(data, db); /* a build may have been faster */
    if (copy->wanted)
        store_import_commit(db, copy->entry);
}

static bool read_output(void *fd, void *bytes, size_t size, struct error *error)
{
    while (size) {
        ssize_t got = read(*(int *)fd, bytes, size);
        if (got < 0)
            return fail_errno(error, "read an output");
        if (!got)
            return fail(error, ERR_INVALID, "an output was cut short");
        bytes = (char *)bytes + got;
        size -= got;
    }
    return true;
}

/* Makes `entry` one of the daemon's own, with a new id, and stages its folder. */
static bool stage(struct entry *entry, struct error *error)
{
    struct descriptors outputs;
    bool ok = entry_folder_open(entry, &outputs, error);
    entry->lower_store = NULL;
    entry->id = entry_new_id();
    if (ok)
        ok = store_import_begin(entry, error);
    for (size_t i = 0; ok && i < outputs.count; i++)
        ok = store_import_output(entry, entry->wire->product->outputs[i], read_output,
                                 &outputs.fds[i], error);
    descriptors_close(&outputs);
    return ok;
}

static bool copy_entry(struct entry *entry, struct error *error)
{
    struct entry_copy copy = {.entry = entry};
    if (!index_call(check_wanted, &copy, error))
        return false;
    if (copy.wanted)
        thread_job_call_loop(check_refused, &copy);
    if (!copy.wanted)
        return true;
    bool ok = stage(entry, error);
    if (ok)
        ok = index_call(commit, &copy, error);
    if (!ok || !copy.wanted)
        entry_folder_discard(entry);
    return ok;
}

/* ---- Copying a key's entries ---- */

struct key_copy {
    struct awaited_job job;
    struct digest key;
};

static void copy_from(const struct found_store *source, const struct digest *key)
{
    struct buf ids = {0};
    lower_store_find(source->store, key, &ids);
    for (size_t i = 0; i < ids.size / sizeof(uint64_t); i++) {
        struct error error;
        struct entry *entry = lower_store_read(source->store, ((const uint64_t *)ids.data)[i]);
        if (entry && !copy_entry(entry, &error))
            log_warning("take %s from %s: %s", entry->wire->label, source->folder, error.message);
        entry_unref(entry);
    }
    buf_free(&ids);
}

static void copy_key(struct awaited_job *job)
{
    const struct key_copy *copy = container_of(job, struct key_copy, job);
    for (size_t i = 0; i < in_use.count; i++)
        copy_from(&in_use.items[i], &copy->key);
}

static void free_key_copy(struct awaited_job *job)
{
    free(container_of(job, struct key_copy, job));
}

void copy_up(const struct digest *key, void (*done)(void *data), void *data)
{
    bool worth_trying = !group.overdue && (!search.ended_once || search.reported.count);
    struct key_copy *copy = worth_trying ? malloc(sizeof *copy) : NULL;
    if (!copy) {
        done(data);
        return;
    }
    *copy = (struct key_copy){
        .job = {.run = copy_key, .done = free_key_copy, .resume = done, .data = data}, .key = *key};
    awaited_job_start(&group, &copy->job, settings->stall_timeout);
}
