#include "daemon/remote/sources.h"

struct sources sources_of(const struct cluster *cluster, const struct peer *peer,
                          struct arena *arena)
{
    const Wire__Request not_private = WIRE__REQUEST__INIT;
    struct sources sources = {0};
    for (size_t i = 0; i < cluster->store_count; i++) {
        for (size_t j = 0; j < cluster->shared_scope_count; j++) {
            struct source source = {.store = &cluster->stores[i],
                                    .shared_scope = &cluster->shared_scopes[j]};
            if (!cluster_store_serves(source.store, source.shared_scope))
                continue;
            if (!peer || access_may_use(peer, source.shared_scope->scope, &not_private))
                ARENA_PUSH(arena, sources.items, sources.count, source);
        }
    }
    return sources;
}

bool source_is_writable(const struct cluster *cluster, struct source source)
{
    return source.store->home ? cluster->home_writable : cluster->writable;
}

bool scope_has_audience(const struct cluster *cluster, const char *scope, const char *audience)
{
    for (size_t i = 0; i < cluster->shared_scope_count; i++) {
        const struct shared_scope *shared_scope = &cluster->shared_scopes[i];
        if (!strcmp(shared_scope->scope, scope) && !strcmp(shared_scope->audience, audience))
            return true;
    }
    return false;
}

bool source_get(struct source source, struct object_name name, struct buf *reply,
                struct counter_deltas *deltas)
{
    struct remote_request get = {.kind = REMOTE_GET, .name = name, .reply = reply};
    if (cluster_is_out_of_time())
        return false;
    if (!remote_store_send(source.store, &get, deltas))
        return false;
    return get.found;
}
