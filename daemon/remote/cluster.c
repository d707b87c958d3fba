#include "daemon/remote/cluster.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"
#include "daemon/remote/background.h"
#include "daemon/remote/remote.h"
#include "daemon/remote/withdrawals.h"
#include "daemon/store/copy_up.h"
#include "daemon/store/trust.h"
#include "proto/request.h"

#include <assert.h>
#include <limits.h>
#include <stdlib.h>

#define AUDIENCE_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

enum {
    LAST_UPLOADS_MS = 10 * 1000
};

struct cluster *cluster_current;
static _Atomic int64_t stop_at = INT64_MAX;

static struct {
    char folder[PATH_MAX]; /* "" for none */
    struct key_pair key;
    bool writable;
} home;

struct cluster *cluster_ref(struct cluster *cluster)
{
    cluster->references++;
    return cluster;
}

void cluster_unref(struct cluster *cluster)
{
    if (!cluster)
        return;
    assert(cluster->references > 0);
    cluster->references--;
    if (cluster->references)
        return;
    for (size_t i = 0; i < cluster->store_count; i++)
        remote_store_close(&cluster->stores[i]);
    arena_free(&cluster->arena);
    free(cluster);
}

bool cluster_is_out_of_time(void)
{
    return now_ms() > stop_at;
}

bool cluster_has_withdrawn(const struct cluster *cluster, const char *scope,
                           const struct digest *build)
{
    for (size_t i = 0; i < cluster->shared_scope_count; i++) {
        const struct shared_scope *shared_scope = &cluster->shared_scopes[i];
        if (!strcmp(shared_scope->scope, scope) &&
            withdrawals_contain(shared_scope->audience, build))
            return true;
    }
    return false;
}

static bool is_withdrawn(const struct entry *entry)
{
    if (!cluster_current)
        return false;
    struct digest build = product_build_digest(entry->wire->product, &entry->key);
    return cluster_has_withdrawn(cluster_current, entry->scope, &build);
}

static bool add_shared_scope(struct cluster *cluster, const char *item, struct error *error)
{
    const char *equals = strchr(item, '=');
    if (!equals && strcmp(item, SCOPE_NODE))
        return fail(error, ERR_INVALID,
                    "remote-scopes: say who the entries of '%s' are for, as in %s=my-team", item,
                    item);
    const char *audience = equals ? equals + 1 + strspn(equals + 1, " \t") : item;
    struct shared_scope shared_scope = {
        .scope = arena_strndup(&cluster->arena, item, strcspn(item, "= \t")),
        .audience = arena_strdup(&cluster->arena, audience)};
    if (!is_plain_name(shared_scope.scope) || strlen(shared_scope.scope) >= SCOPE_SIZE ||
        !*audience || audience[strspn(audience, AUDIENCE_LETTERS)] ||
        strlen(audience) >= SCOPE_SIZE)
        return fail(error, ERR_INVALID,
                    "remote-scopes: '%s' is not SCOPE=AUDIENCE, with up to %d letters, digits, - "
                    "and _",
                    item, SCOPE_SIZE - 1);
    ARENA_PUSH(&cluster->arena, cluster->shared_scopes, cluster->shared_scope_count, shared_scope);
    return true;
}

static bool add_stores(struct cluster *cluster, const struct credentials *credentials,
                       struct error *error)
{
    struct arena *arena = &cluster->arena;
    for (size_t i = 0; i < settings->remote.count; i++) {
        struct remote_store *store = &cluster->stores[cluster->store_count++];
        if (!remote_store_open(store, settings->remote.items[i], credentials, arena, error))
            return fail_within(error, "remote, URL %zu", i + 1);
        if (!cluster->lease_store && cluster->writable && store->url.kind == REMOTE_URL_REDIS)
            cluster->lease_store = store;
    }
    return true;
}

static bool add_named_stores(struct cluster *cluster, const char *credentials_text,
                             struct error *error)
{
    static bool curl_started;
    struct credentials credentials;
    bool wanted = settings->remote.count;
    if (!credentials_load(&credentials, credentials_text, &cluster->arena, error))
        return fail_within(error, "remote-credentials: %s", settings->remote_credentials);
    if (!wanted)
        return true;
    if (!curl_started)
        curl_started = !curl_global_init(CURL_GLOBAL_DEFAULT);
    if (!curl_started)
        return fail(error, ERR_SYSTEM, "libcurl could not start");
    cluster->writable = !settings->remote_read_only;
    cluster->trusted = trust_copy_keys(&cluster->arena);
    if (cluster->writable && !trust_signing_key())
        return fail(error, ERR_INVALID,
                    "remote: uploads need a signing-key, from 'kerncache keygen'; or set "
                    "remote-read-only");
    if (cluster->writable)
        cluster->key = *trust_signing_key();
    if (!cluster->trusted.count)
        return fail(error, ERR_INVALID, "remote: without trusted-keys, no entry would be taken");
    for (size_t i = 0; i < settings->remote_scopes.count; i++)
        if (!add_shared_scope(cluster, settings->remote_scopes.items[i], error))
            return false;
    return add_stores(cluster, &credentials, error);
}

/* The home's key is its user's own, so trusting it for the other stores too gives no one more. */
static void add_home_store(struct cluster *cluster)
{
    struct arena *arena = &cluster->arena;
    struct remote_store *store = &cluster->stores[cluster->store_count++];
    remote_store_open_folder(store, home.folder, arena);
    store->home = true;
    struct shared_scope own = {.scope = SCOPE_OWN, .audience = HOME_AUDIENCE, .home = true};
    ARENA_PUSH(arena, cluster->shared_scopes, cluster->shared_scope_count, own);
    struct keyring trusted = {0};
    for (size_t i = 0; i < cluster->trusted.count; i++)
        ARENA_PUSH(arena, trusted.keys, trusted.count, cluster->trusted.keys[i]);
    ARENA_PUSH(arena, trusted.keys, trusted.count, home.key.public);
    cluster->trusted = trusted;
    cluster->home_writable = home.writable;
    if (!cluster->writable)
        cluster->key = home.key;
}

/* With one reference, and room for so many stores. NULL if memory ran out. */
static struct cluster *new_cluster(size_t stores)
{
    struct cluster *cluster = malloc(sizeof *cluster);
    if (!cluster)
        return NULL;
    *cluster = (struct cluster){.lease_time_ms = (int64_t)settings->remote_lease_time,
                                .wait_ms = (int64_t)settings->remote_wait,
                                .max_size = or_unlimited(settings->remote_max_size),
                                .references = 1};
    cluster->stores = arena_array(&cluster->arena, stores, sizeof *cluster->stores);
    if (cluster->stores)
        return cluster;
    cluster_unref(cluster);
    return NULL;
}

struct cluster *cluster_of_folder(const char *folder)
{
    struct cluster *cluster = new_cluster(1);
    if (!cluster)
        return NULL;
    remote_store_open_folder(&cluster->stores[cluster->store_count++], folder, &cluster->arena);
    if (!cluster->arena.failed)
        return cluster;
    cluster_unref(cluster);
    return NULL;
}

void cluster_use_home(const char *folder, const struct key_pair *key, bool writable)
{
    path_format(home.folder, "%s", folder ? folder : "");
    home.key = *key;
    home.writable = writable;
}

static bool load_cluster(struct cluster *cluster, const char *credentials_text, struct error *error)
{
    if (!add_named_stores(cluster, credentials_text, error))
        return false;
    if (*home.folder)
        add_home_store(cluster);
    if (cluster->arena.failed)
        return fail_memory(error);
    return true;
}

static void log_cluster(const struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->store_count; i++) {
        const struct remote_store *store = &cluster->stores[i];
        bool writable = store->home ? cluster->home_writable : cluster->writable;
        log_info("remote store %s is %s", store->url.name,
                 writable ? "read and written" : "only read");
    }
    for (size_t i = 0; i < cluster->shared_scope_count; i++)
        log_info("the scope %s is shared with the audience %s", cluster->shared_scopes[i].scope,
                 cluster->shared_scopes[i].audience);
}

void remote_switch_off(void)
{
    background_end();
    cluster_unref(cluster_current);
    cluster_current = NULL;
}

bool remote_configure(const char *credentials_text, struct error *error)
{
    remote_switch_off();
    struct cluster *cluster = new_cluster(settings->remote.count + 1);
    if (!cluster)
        return fail_memory(error);
    bool ok = load_cluster(cluster, credentials_text, error);
    if (!ok || !cluster->store_count) {
        cluster_unref(cluster);
        return ok;
    }
    cluster_current = cluster;
    copy_up_refuse(is_withdrawn);
    background_start();
    log_cluster(cluster);
    return true;
}

void remote_stop(void)
{
    stop_at = now_ms() + LAST_UPLOADS_MS;
    remote_switch_off();
}
