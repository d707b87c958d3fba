/* The methods "show" and "verify". */
#include "base/container_of.h"
#include "daemon/admin/call.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/store/catalog.h"
#include "daemon/store/folders.h"
#include "daemon/store/store.h"

#include <uv.h>

static bool is_visible(const struct call *call, struct db *db)
{
    const Admin__Id *wanted = call->body;
    sqlite3_stmt *query = db_query(db, "SELECT scope FROM entries WHERE id = ?", "i", wanted->id);
    return db_row(db, query) && access_may_see(&call->peer, db_text(query, 0));
}

static ProtobufCMessage *describe(struct call *call, struct db *db)
{
    const Admin__Id *wanted = call->body;
    Admin__Detail *detail = call_message(call, &admin__detail__descriptor);
    struct entry *entry = detail && is_visible(call, db) ? catalog_load(db, wanted->id) : NULL;
    if (entry) {
        detail->entry = message_pack(&call->arena, &entry->wire->base);
        detail->folder =
            arena_strdup(&call->arena, cache_dir_entry_path(entry->scope, entry->id).text);
    }
    entry_unref(entry);
    return (ProtobufCMessage *)detail;
}

void call_show(struct call *call, const Admin__Id *body)
{
    (void)body;
    call_query(call, describe, NULL);
}

/* Loads (index thread), hashes (thread pool), and if need be removes (index thread). */
struct check {
    struct task task;
    uv_work_t work;
    struct call *call;
    struct entry *entry;
    bool found, whole;
    struct error error;
};

static void end_check(struct task *task, const struct error *error)
{
    struct check *check = container_of(task, struct check, task);
    Admin__Verdict verdict = ADMIN__VERDICT__INIT;
    verdict.gone = !check->found;
    if (!error && check->found && !check->whole) {
        verdict.damage = check->error.message;
        counters[COUNTER_damaged]++;
        if (check->entry)
            log_warning("entry %s is damaged: %s", hex(&check->entry->key, 6).text, verdict.damage);
    }
    entry_unref(check->entry);
    if (error)
        call_fail(check->call, error);
    else
        call_reply(check->call, &verdict.base, NULL);
}

static void remove_entry(struct task *task, struct db *db)
{
    struct check *check = container_of(task, struct check, task);
    check->found = is_visible(check->call, db); /* else it was evicted meanwhile, not damaged */
    catalog_remove(db, check->entry->id);
}

static void hash_outputs(uv_work_t *work)
{
    struct check *check = container_of(work, struct check, work);
    check->whole = folder_verify(check->entry, &check->error);
}

static void after_hashing(uv_work_t *work, int status)
{
    (void)status;
    struct check *check = container_of(work, struct check, work);
    if (check->whole || check->error.code != ERR_INVALID) {
        end_check(&check->task, check->whole ? NULL : &check->error);
        return;
    }
    check->task = (struct task){remove_entry, end_check, true};
    store_submit(&check->task);
}

static void load_entry(struct task *task, struct db *db)
{
    struct check *check = container_of(task, struct check, task);
    const Admin__Id *wanted = check->call->body;
    if ((check->found = is_visible(check->call, db)))
        check->entry = catalog_load(db, wanted->id);
}

static void after_loading(struct task *task, const struct error *error)
{
    struct check *check = container_of(task, struct check, task);
    if (check->entry && !error) {
        uv_queue_work(uv_default_loop(), &check->work, hash_outputs, after_hashing);
        return;
    }
    error_set(&check->error, ERR_INVALID, "its record in the index was altered");
    end_check(task, error);
}

void call_verify(struct call *call, const Admin__Id *body)
{
    (void)body;
    struct check *check = arena_raw(&call->arena, sizeof *check);
    if (!check) {
        call_reply(call, NULL, NULL);
        return;
    }
    *check = (struct check){{load_entry, after_loading, true}, .call = call};
    store_submit(&check->task);
}
