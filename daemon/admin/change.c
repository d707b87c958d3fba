/* The methods "change" and "gc". */
#include "daemon/admin/call.h"
#include "daemon/home/home.h"
#include "daemon/store/catalog.h"
#include "daemon/store/evict.h"
#include "daemon/store/query.h"

/* The keys of the removed entries that the home store may have too. */
struct removal {
    struct digest *keys;
    size_t count;
    ProtobufCMessage *reply;
};

static void remove_entry(struct admin_call *call, struct db *db, uint64_t id, const char *scope)
{
    struct removal *removal = call->state;
    struct digest key;
    if (catalog_find_key(db, id, &key) && !strcmp(scope, SCOPE_OWN))
        ARENA_PUSH(&call->arena, removal->keys, removal->count, key);
    catalog_remove(db, id);
}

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
        remove_entry(call, db, id, entry.scope);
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

static void after_deleting(void *data, const struct error *error)
{
    struct admin_call *call = data;
    const struct removal *removal = call->state;
    if (error)
        call_fail(call, error);
    else
        call_reply(call, removal->reply, NULL);
}

static void delete_from_home(struct admin_call *call, ProtobufCMessage *reply)
{
    struct removal *removal = call->state;
    removal->reply = reply;
    home_delete(removal->keys, removal->count, after_deleting, call);
}

void call_change(struct admin_call *call, const Admin__Change *body)
{
    call->state = arena_alloc(&call->arena, sizeof(struct removal));
    if (!call->state)
        call_fail(call, &out_of_memory);
    else if (body->action < ADMIN__CHANGE__ACTION__REMOVE ||
             body->action > ADMIN__CHANGE__ACTION__UNPIN)
        call_refuse(call, ERR_INVALID, "this daemon does not know the change %d", body->action);
    else if (body->n_ids > ADMIN__CHANGE__LIMIT__MOST_IDS)
        call_refuse(call, ERR_LIMIT, "one call changes at most %d entries",
                    ADMIN__CHANGE__LIMIT__MOST_IDS);
    else
        call_query(call, change_entries, delete_from_home);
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

static void after_collecting(void *call, const struct error *error)
{
    if (error)
        call_fail(call, error);
    else
        evict_start(after_eviction, call);
}

void call_gc(struct admin_call *call, const Admin__Empty *body)
{
    (void)body;
    /* A forced eviction may cut short the grace period of any user's paths. */
    if (call->peer.administrator)
        home_collect(after_collecting, call);
    else
        call_refuse(call, ERR_DENIED,
                    "only the daemon's administrator may run gc; 'rm' removes your own entries");
}
