/* The methods "change" and "gc". */
#include "daemon/admin/call.h"
#include "daemon/store/catalog.h"
#include "daemon/store/evict.h"

static void change_entry(struct call *call, struct db *db, uint64_t id, Admin__Changed *changed)
{
    const Admin__Change *change = call->body;
    sqlite3_stmt *query = db_query(db, "SELECT scope, size FROM entries WHERE id = ?", "i", id);
    if (!db_row(db, query) || !access_may_see(&call->peer, db_text(query, 0)))
        return;
    if (!access_may_change(&call->peer, db_text(query, 0))) {
        error_set(&db->error, ERR_DENIED, "you may not change an entry of the scope '%s'",
                  db_text(query, 0));
        db_fail(db);
        return;
    }
    changed->entries++;
    changed->bytes += sqlite3_column_int64(query, 1);
    sqlite3_reset(query);
    if (change->action == ADMIN__CHANGE__ACTION__REMOVE)
        catalog_remove(db, id);
    else
        db_run(db, "UPDATE entries SET pinned = ? WHERE id = ?", "ii",
               (int64_t)(change->action == ADMIN__CHANGE__ACTION__PIN), id);
}

static ProtobufCMessage *change_entries(struct call *call, struct db *db)
{
    const Admin__Change *change = call->body;
    Admin__Changed *changed = call_message(call, &admin__changed__descriptor);
    for (size_t i = 0; changed && i < change->n_ids; i++)
        change_entry(call, db, change->ids[i], changed);
    return (ProtobufCMessage *)changed;
}

void call_change(struct call *call, const Admin__Change *body)
{
    if (body->action < ADMIN__CHANGE__ACTION__REMOVE || body->action > ADMIN__CHANGE__ACTION__UNPIN)
        call_refuse(call, ERR_INVALID, "this daemon does not know the change %d", body->action);
    else if (body->n_ids > ADMIN__CHANGE__LIMIT__MOST_IDS)
        call_refuse(call, ERR_LIMIT, "one call changes at most %d entries",
                    ADMIN__CHANGE__LIMIT__MOST_IDS);
    else
        call_query(call, change_entries, NULL);
}

static void after_eviction(void *data, struct amount freed, const struct error *error)
{
    Admin__Changed changed = ADMIN__CHANGED__INIT;
    changed.entries = freed.entries;
    changed.bytes = freed.bytes;
    if (error)
        call_fail(data, error);
    else
        call_reply(data, &changed.base, NULL);
}

void call_gc(struct call *call, const Admin__Empty *body)
{
    (void)body;
    /* It may cut short the grace period of any user's paths. */
    if (call->peer.administrator)
        evict_start(after_eviction, call);
    else
        call_refuse(call, ERR_DENIED,
                    "only the daemon's administrator may run gc; 'rm' removes your own entries");
}
