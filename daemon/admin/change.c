/* The methods "change" and "gc". */
#include "daemon/admin/call.h"
#include "daemon/store/catalog.h"
#include "daemon/store/evict.h"
#include "daemon/store/query.h"

static void change_entry(struct admin_call *call, struct db *db, uint64_t id,
                         Admin__Changed *changed)
{
    const Admin__Change *change = call->body;
    struct entry_summary entry;
    if (!query_summary(db, id, &entry))
        return;
    if (!access_may_see(&call->peer, entry.scope))
        return;
    if (!access_may_change(&call->peer, entry.scope)) {
        struct error error;
        error_set(&error, ERR_DENIED, "you may not change an entry of the scope '%s'", entry.scope);
        index_fail(db, &error);
        return;
    }
    changed->entries++;
    changed->bytes += entry.size;
    if (change->action == ADMIN__CHANGE__ACTION__REMOVE)
        catalog_remove(db, id);
    else
        catalog_set_pinned(db, id, change->action == ADMIN__CHANGE__ACTION__PIN);
}

static ProtobufCMessage *change_entries(struct admin_call *call, struct db *db)
{
    const Admin__Change *change = call->body;
    Admin__Changed *changed = call_message(call, &admin__changed__descriptor);
    for (size_t i = 0; changed && i < change->n_ids; i++)
        change_entry(call, db, change->ids[i], changed);
    return (ProtobufCMessage *)changed;
}

void call_change(struct admin_call *call, const Admin__Change *body)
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

void call_gc(struct admin_call *call, const Admin__Empty *body)
{
    (void)body;
    /* A forced eviction may cut short the grace period of any user's paths. */
    if (call->peer.administrator)
        evict_start(after_eviction, call);
    else
        call_refuse(call, ERR_DENIED,
                    "only the daemon's administrator may run gc; 'rm' removes your own entries");
}
