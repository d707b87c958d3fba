#include "daemon/store/publish.h"

#include "base/container_of.h"
#include "daemon/core/pause_point.h"
#include "daemon/core/settings.h"
#include "daemon/core/thread_job.h"
#include "daemon/store/catalog.h"
#include "daemon/store/entry_folder.h"
#include "daemon/store/evict.h"
#include "daemon/store/holds.h"
#include "daemon/store/receiver.h"
#include "daemon/store/room.h"
#include "daemon/store/store.h"
#include "legacy/marks.h"

#include "daemon/store/db.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>
#include <uv.h>

enum {
    THREADS_FOR_ONE_SCOPE = 8
};

/* Each scope copies on threads of its own, so that one user's slow files hold up no other user. */
struct scope_threads {
    char scope[SCOPE_SIZE];
    struct thread_group group;
    size_t publications;
    struct scope_threads *next;
};

static struct scope_threads *scopes;
static share_fn *share_entry;

struct publication {
    struct thread_job staging;
    struct scope_threads *threads;
    uv_work_t work;
    struct task task;
    struct entry *entry;
    struct descriptors outputs;
    uint64_t limit, stall_ms;
    bool listed, failed;
    struct error error;
    published_fn *done;
    void *data;
};

/* NULL if memory ran out. */
static struct scope_threads *take_threads(const char *scope)
{
    struct scope_threads *threads = scopes;
    while (threads && strcmp(threads->scope, scope))
        threads = threads->next;
    if (!threads) {
        threads = malloc(sizeof *threads);
        if (!threads)
            return NULL;
        *threads =
            (struct scope_threads){.group = {.limit = THREADS_FOR_ONE_SCOPE, .expendable = true}};
        snprintf(threads->scope, sizeof threads->scope, "%s", scope);
        LL_PREPEND(scopes, threads);
    }
    threads->publications++;
    return threads;
}

static void release_threads(struct scope_threads *threads)
{
    threads->publications--;
    if (threads->publications)
        return;
    LL_DELETE(scopes, threads);
    free(threads);
}

static void finish(void *data)
{
    struct publication *publication = data;
    if (publication->failed) {
        error_prefix(&publication->error, "store %s", publication->entry->wire->label);
        publication->done(publication->data, NULL, &publication->error);
    } else {
        publication->done(publication->data, publication->entry, NULL);
    }
    holds_release(publication->entry->id, false);
    entry_unref(publication->entry);
    free(publication);
    evict_start(NULL, NULL);
}

static void after_eviction(void *data, struct amount freed, const struct error *error)
{
    (void)freed, (void)error;
    finish(data);
}

/* At a quota, the caller hears of the failure only when there is room again for its own files. */
static void finish_failed(struct publication *publication)
{
    if (publication->error.system == EDQUOT) {
        room_note_quota();
        evict_start(after_eviction, publication);
    } else {
        finish(publication);
    }
}

static void after_discarding(uv_work_t *work, int status)
{
    (void)status;
    finish_failed(container_of(work, struct publication, work));
}

static void discard(uv_work_t *work)
{
    entry_folder_discard(container_of(work, struct publication, work)->entry);
}

static void commit(struct task *task, struct db *db)
{
    struct publication *publication = container_of(task, struct publication, task);
    if (db->failure)
        return;
    if (!entry_folder_commit(publication->entry, &db->error))
        db_fail(db);
    pause_point("after-rename");
    if (publication->listed)
        catalog_insert(db, publication->entry);
    else
        catalog_retire(db, publication->entry);
    pause_point("before-commit");
}

static void after_commit(struct task *task, const struct error *error)
{
    struct publication *publication = container_of(task, struct publication, task);
    if (error) {
        publication->failed = true;
        publication->error = *error;
        uv_queue_work(uv_default_loop(), &publication->work, discard, after_discarding);
        return;
    }
    pause_point("after-commit");
    if (publication->listed && share_entry)
        share_entry(publication->entry, finish, publication);
    else
        finish(publication);
}

/* A client of release 0.1 can still record a faulty entry, which no waiter may get. */
static bool check_marks(const Wire__Entry *wire, struct error *error)
{
    const char *mark = legacy_mark(wire->request, wire->product);
    if (mark)
        return fail(error, ERR_INVALID, "the result is from release 0.1, and %s", mark);
    return true;
}

static bool await_copies(struct publication *publication)
{
    Wire__Output *const *outputs = publication->entry->wire->product->outputs;
    for (size_t i = 0; i < publication->outputs.count; i++)
        if (!receiver_await_copy(&publication->outputs.fds[i], publication->stall_ms,
                                 &publication->error))
            return fail_within(&publication->error, "%s", outputs[i]->name);
    return true;
}

static void stage(struct thread_job *job)
{
    struct publication *publication = container_of(job, struct publication, staging);
    pause_point("before-publish");
    bool ok = await_copies(publication);
    if (ok)
        ok = entry_folder_stage(publication->entry, &publication->outputs, publication->limit,
                                &publication->error);
    if (ok && publication->listed)
        ok = check_marks(publication->entry->wire, &publication->error);
    if (ok)
        ok = entry_finish(publication->entry, &publication->error);
    publication->failed = !ok;
    descriptors_close(&publication->outputs);
    if (publication->failed)
        entry_folder_discard(publication->entry);
    pause_point("after-copy");
}

static void after_stage(struct thread_job *job)
{
    struct publication *publication = container_of(job, struct publication, staging);
    release_threads(publication->threads);
    descriptors_close(&publication->outputs); /* if no thread could be started */
    if (publication->failed)
        finish_failed(publication);
    else
        store_submit(&publication->task);
}

/* A new entry with a copy of `wire`, and a hold on it. NULL if memory ran out. */
static struct entry *new_held_entry(const Wire__Entry *wire, const char *scope)
{
    struct entry *entry = entry_new(scope);
    if (!entry)
        return NULL;
    entry->wire = message_copy(&entry->arena, &wire->base);
    if (!entry->wire)
        goto failed;
    if (!holds_take(entry->id))
        goto failed;
    return entry;
failed:
    entry_unref(entry);
    return NULL;
}

void store_share_with(share_fn *share)
{
    share_entry = share;
}

void store_publish(const Wire__Entry *wire, const char *scope, struct descriptors *outputs,
                   bool listed, published_fn *done, void *data)
{
    struct publication *publication = malloc(sizeof *publication);
    struct scope_threads *threads = publication ? take_threads(scope) : NULL;
    struct entry *entry = threads ? new_held_entry(wire, scope) : NULL;
    if (!entry) {
        if (threads)
            release_threads(threads);
        descriptors_close(outputs);
        free(publication);
        done(data, NULL, &out_of_memory);
        return;
    }
    *publication =
        (struct publication){.staging = {.run = stage, .done = after_stage},
                             .threads = threads,
                             .task = {.run = commit, .done = after_commit, .verify = true},
                             .entry = entry,
                             .outputs = *outputs,
                             .limit = or_unlimited(settings->max_output_size),
                             .stall_ms = settings->stall_timeout,
                             .listed = listed,
                             .failed = true, /* until stage() has run */
                             .error = {.code = ERR_SYSTEM, .message = "no thread could be started"},
                             .done = done,
                             .data = data};
    outputs->count = 0;
    thread_job_start(&threads->group, &publication->staging);
}
