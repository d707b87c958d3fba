/* The methods "show" and "verify". */
#include "base/container_of.h"
#include "daemon/admin/call.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/store/catalog.h"
#include "daemon/store/entry_folder.h"
#include "daemon/store/store.h"

#include "daemon/store/query.h"
#include <uv.h>

static bool is_visible(const struct admin_call *call, struct db *db)
{
    const Admin__Id *wanted = call->body;
    struct entry_summary entry;
    if (!query_summary(db, wanted->id, &entry))
        return false;
    return access_may_see(&call->peer, entry.scope);
}

static ProtobufCMessage *describe(struct admin_call *call, struct db *db)
{
    const Admin__Id *wanted = call->body;
    Admin__Detail *detail = call_message(call, &admin__detail__descriptor);
    if (!detail || !is_visible(call, db))
        return (ProtobufCMessage *)detail;
    struct entry *entry = catalog_load(db, wanted->id);
    if (entry) {
        detail->entry = message_pack(&call->arena, &entry->wire->base);
        detail->folder =
            arena_strdup(&call->arena, cache_dir_entry_path(entry->scope, entry->id).text);
    }
    entry_unref(entry);
    return (ProtobufCMessage *)detail;
}

void call_show(struct admin_call *call, const Admin__Id *body)
{
    (void)body;
    call_query(call, describe, NULL);
}

/* The method "verify" loads the entry (index thread), hashes its outputs (thread pool), and removes
 * a damaged entry (index thread). */
struct verify_call {
    struct task task;
    uv_work_t work;
    struct admin_call *call;
    struct entry *entry;
    bool found, intact;
    struct error error;
};

static void end_verify(struct task *task, const struct error *error)
{
    struct verify_call *verify = container_of(task, struct verify_call, task);
    Admin__Verdict verdict = ADMIN__VERDICT__INIT;
    verdict.gone = !verify->found;
    if (!error && verify->found && !verify->intact) {
        verdict.damage = verify->error.message;
        counters[COUNTER_damaged]++;
        if (verify->entry)
            log_warning("entry %s is damaged: %s", hex(&verify->entry->key, 6).text,
                        verdict.damage);
    }
    entry_unref(verify->entry);
    if (error)
        call_fail(verify->call, error);
    else
        call_reply(verify->call, &verdict.base, NULL);
}

static void remove_entry(struct task *task, struct db *db)
{
    struct verify_call *verify = container_of(task, struct verify_call, task);
    /* An entry that was evicted during the hashing is reported as gone, not as damaged. */
    verify->found = is_visible(verify->call, db);
    catalog_remove(db, verify->entry->id);
}

static void hash_outputs(uv_work_t *work)
{
    struct verify_call *verify = container_of(work, struct verify_call, work);
    verify->intact = entry_folder_verify(verify->entry, &verify->error);
}

static void after_hashing(uv_work_t *work, int status)
{
    (void)status;
    struct verify_call *verify = container_of(work, struct verify_call, work);
    if (verify->intact || verify->error.code != ERR_INVALID) {
        end_verify(&verify->task, verify->intact ? NULL : &verify->error);
        return;
    }
    verify->task = (struct task){.run = remove_entry, .done = end_verify, .verify = true};
    store_submit(&verify->task);
}

static void load_entry(struct task *task, struct db *db)
{
    struct verify_call *verify = container_of(task, struct verify_call, task);
    const Admin__Id *wanted = verify->call->body;
    verify->found = is_visible(verify->call, db);
    if (verify->found)
        verify->entry = catalog_load(db, wanted->id);
}

static void after_loading(struct task *task, const struct error *error)
{
    struct verify_call *verify = container_of(task, struct verify_call, task);
    if (verify->entry && !error) {
        uv_queue_work(uv_default_loop(), &verify->work, hash_outputs, after_hashing);
        return;
    }
    error_set(&verify->error, ERR_INVALID, "its record in the index was altered");
    end_verify(task, error);
}

void call_verify(struct admin_call *call, const Admin__Id *body)
{
    (void)body;
    struct verify_call *verify = arena_raw(&call->arena, sizeof *verify);
    if (!verify) {
        call_reply(call, NULL, NULL);
        return;
    }
    *verify = (struct verify_call){
        .task = {.run = load_entry, .done = after_loading, .verify = true}, .call = call};
    store_submit(&verify->task);
}
