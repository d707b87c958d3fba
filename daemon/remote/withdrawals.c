#include "daemon/remote/withdrawals.h"

#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"
#include "daemon/remote/remote_index.h"
#include "daemon/store/catalog.h"
#include "daemon/store/index_call.h"
#include "daemon/store/query.h"
#include "proto/request.h"

#include <stdlib.h>
#include <uthash.h>

#define DAY_MS (INT64_C(24) * 3600 * 1000)

/* A list keeps a withdrawal for as long as the usual max-age keeps an unused entry. Nodes put one
 * back for a day less, so that two with different clocks do not undo each other's writes. */
#define KEEP_MS (91 * DAY_MS)
#define RESTORE_MS (90 * DAY_MS)

enum {
    WITHDRAWALS_PER_TASK = 32 /* look-ups wait behind each task */
};

struct known {
    struct digest digest; /* that the signature covers */
    const char *audience;
    Bundle__Withdrawal *withdrawal;
    bool listed; /* within withdrawals_exchange(): the source has it */
    UT_hash_handle hh;
};

struct withdrawn_build {
    struct digest digest; /* of the audience and the build */
    UT_hash_handle hh;
};

struct thread_group withdrawal_threads = {.limit = 1};

/* Nothing is forgotten while the daemon runs, not even at a reload. */
static struct arena memory;
static struct known *knowns;
static pthread_mutex_t builds_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct withdrawn_build *builds;

/* ---- What is known ---- */

static struct digest digest_build(const char *audience, const void *build)
{
    hasher_t hasher;
    hasher_start(&hasher);
    hasher_text(&hasher, audience);
    hasher_bytes(&hasher, build, DIGEST_SIZE);
    return hasher_finish(&hasher);
}

bool withdrawals_contain(const char *audience, const struct digest *build)
{
    struct digest digest = digest_build(audience, build);
    struct withdrawn_build *found;
    pthread_mutex_lock(&builds_mutex);
    HASH_FIND(hh, builds, &digest, DIGEST_SIZE, found);
    pthread_mutex_unlock(&builds_mutex);
    return found;
}

static void add_build(const char *audience, const struct digest *build)
{
    struct withdrawn_build *added =
        withdrawals_contain(audience, build) ? NULL : arena_alloc(&memory, sizeof *added);
    if (!added)
        return;
    added->digest = digest_build(audience, build);
    pthread_mutex_lock(&builds_mutex);
    HASH_ADD(hh, builds, digest, DIGEST_SIZE, added);
    pthread_mutex_unlock(&builds_mutex);
}

static struct digest digest_withdrawal(const char *audience, const Bundle__Withdrawal *withdrawal)
{
    hasher_t hasher;
    hasher_start(&hasher);
    hasher_text(&hasher, "kerncache withdrawal 1");
    hasher_text(&hasher, audience);
    hasher_field(&hasher, withdrawal->key.data, withdrawal->key.len);
    hasher_field(&hasher, withdrawal->builds.data, withdrawal->builds.len);
    hasher_number(&hasher, withdrawal->time_ms);
    return hasher_finish(&hasher);
}

static struct known *find_known(const char *audience, const Bundle__Withdrawal *withdrawal)
{
    struct digest digest = digest_withdrawal(audience, withdrawal);
    struct known *known;
    HASH_FIND(hh, knowns, &digest, DIGEST_SIZE, known);
    return known;
}

/* For a well-formed withdrawal with a trusted signature. NULL if memory ran out. */
static struct known *remember(const char *audience, const Bundle__Withdrawal *withdrawal)
{
    for (size_t at = 0; at < withdrawal->builds.len; at += DIGEST_SIZE)
        add_build(audience, (const struct digest *)(withdrawal->builds.data + at));
    struct known known = {.digest = digest_withdrawal(audience, withdrawal),
                          .audience = arena_strdup(&memory, audience),
                          .withdrawal = message_copy(&memory, &withdrawal->base)};
    struct known *kept = arena_copy(&memory, &known, sizeof known);
    if (memory.failed || !kept)
        return NULL;
    HASH_ADD(hh, knowns, digest, DIGEST_SIZE, kept);
    return kept;
}

bool withdrawals_add(const struct cluster *cluster, const char *audience,
                     const Bundle__Withdrawal *unsigned_withdrawal, struct error *error)
{
    struct arena arena = {0};
    Bundle__Withdrawal withdrawal = *unsigned_withdrawal;
    struct digest digest = digest_withdrawal(audience, &withdrawal);
    withdrawal.signature = signature_make(&arena, &cluster->key, &digest);
    struct known *known = find_known(audience, &withdrawal);
    if (!known && withdrawal.signature)
        known = remember(audience, &withdrawal);
    arena_free(&arena);
    if (!known)
        return fail_memory(error);
    return true;
}

/* ---- A source's list ---- */

static bool check_withdrawal(const struct cluster *cluster, const char *audience,
                             const Bundle__Withdrawal *withdrawal, struct error *error)
{
    if (withdrawal->key.len != DIGEST_SIZE || withdrawal->builds.len % DIGEST_SIZE)
        return fail(error, ERR_PROTOCOL, "it is malformed");
    struct digest digest = digest_withdrawal(audience, withdrawal);
    return signature_check(withdrawal->signature, &cluster->trusted, &digest, error);
}

static void learn_list(const struct cluster *cluster, struct source source,
                       const Bundle__Withdrawals *list, struct counter_deltas *deltas)
{
    const char *audience = source.shared_scope->audience;
    for (struct known *known = knowns; known; known = known->hh.next)
        known->listed = false;
    size_t ignored = 0;
    struct error error;
    for (size_t i = 0; i < list->n_withdrawals; i++) {
        const Bundle__Withdrawal *withdrawal = list->withdrawals[i];
        struct known *known = find_known(audience, withdrawal);
        if (!known && check_withdrawal(cluster, audience, withdrawal, &error))
            known = remember(audience, withdrawal);
        else if (!known)
            ignored++;
        if (known)
            known->listed = true;
    }
    deltas->counts[COUNTER_remote_rejected] += ignored;
    if (ignored)
        log_warning("remote store %s: %zu of the withdrawals for %s are ignored: %s",
                    source.store->url.name, ignored, audience, error.message);
}

static bool is_younger(const Bundle__Withdrawal *withdrawal, int64_t age_ms)
{
    return withdrawal->time_ms > (uint64_t)(wall_ms() - age_ms);
}

static bool is_missing(const struct known *known, const char *audience)
{
    return !known->listed && !strcmp(known->audience, audience) &&
           is_younger(known->withdrawal, RESTORE_MS);
}

/* The withdrawals that `old` lacks, and then those that it has. Empty if it lacks none. */
static bytes_t complete_list(const Bundle__Withdrawals *old, const char *audience,
                             bool keep_untrusted, struct arena *arena)
{
    Bundle__Withdrawals list = BUNDLE__WITHDRAWALS__INIT;
    for (const struct known *known = knowns; known; known = known->hh.next)
        if (is_missing(known, audience))
            ARENA_PUSH(arena, list.withdrawals, list.n_withdrawals, known->withdrawal);
    if (!list.n_withdrawals)
        return (bytes_t){0};
    for (size_t i = 0; i < old->n_withdrawals; i++) {
        Bundle__Withdrawal *other = old->withdrawals[i];
        if (is_younger(other, KEEP_MS) && (keep_untrusted || find_known(audience, other)))
            ARENA_PUSH(arena, list.withdrawals, list.n_withdrawals, other);
    }
    return message_pack(arena, &list.base);
}

static bool send_request(struct source source, struct remote_request *request,
                         struct counter_deltas *deltas, struct error *error)
{
    request->name = remote_index_withdrawals_name(source.shared_scope->audience);
    if (cluster_is_out_of_time())
        return fail(error, ERR_CANCELLED, "the daemon is stopping");
    if (remote_store_send(source.store, request, deltas))
        return true;
    *error = request->error;
    return false;
}

/* Those of other signers stay while there is room, since not every node need trust the same keys.
 */
static bool put_missing(struct source source, const Bundle__Withdrawals *old, struct arena *arena,
                        struct counter_deltas *deltas, struct error *error)
{
    const char *audience = source.shared_scope->audience;
    bytes_t list = complete_list(old, audience, true, arena);
    if (list.len > MAX_OBJECT_BYTES)
        list = complete_list(old, audience, false, arena);
    if (arena->failed)
        return fail_memory(error);
    if (list.len > MAX_OBJECT_BYTES)
        return fail(error, ERR_LIMIT,
                    "its list of withdrawals is full; to give up this many entries, change the "
                    "audience in remote-scopes");
    if (!list.len)
        return true;
    struct remote_request put = {.kind = REMOTE_PUT, .body = list, .keep = true};
    return send_request(source, &put, deltas, error);
}

bool withdrawals_exchange(const struct cluster *cluster, struct source source,
                          struct counter_deltas *deltas, struct error *error)
{
    const Bundle__Withdrawals empty = BUNDLE__WITHDRAWALS__INIT, *list = &empty;
    struct arena arena = {0};
    struct buf bytes = {0};
    struct remote_request get = {.kind = REMOTE_GET, .reply = &bytes};
    bool ok = send_request(source, &get, deltas, error);
    if (ok && get.found)
        list = message_unpack(&arena, &bundle__withdrawals__descriptor, bytes_of_buf(&bytes));
    if (!list) {
        log_warning("remote store %s: the list of withdrawals for %s is malformed",
                    source.store->url.name, source.shared_scope->audience);
        deltas->counts[COUNTER_remote_rejected]++;
        list = &empty;
    }
    if (ok)
        learn_list(cluster, source, list, deltas);
    if (ok && source_is_writable(cluster, source))
        ok = put_missing(source, list, &arena, deltas, error);
    buf_free(&bytes);
    arena_free(&arena);
    return ok;
}

/* ---- Dropping copies ---- */

struct dropping {
    const struct cluster *cluster;
    const struct known *known; /* the next to be applied */
    uint64_t dropped;          /* by the latest task */
    struct copy {
        uint64_t id;
        int64_t created_ms;
    } * copies;
    size_t count;
    struct arena arena;
};

static bool on_row(void *data, const struct entry_row *row)
{
    struct dropping *dropping = data;
    struct copy copy = {.id = row->id, .created_ms = row->created_ms};
    if (scope_has_audience(dropping->cluster, row->scope, dropping->known->audience))
        ARENA_PUSH(&dropping->arena, dropping->copies, dropping->count, copy);
    return true;
}

/* The time covers what a node built for itself. It counts once this node's clock has reached it, or
 * a signer whose clock is ahead would have fresh builds dropped at every poll. */
static bool is_withdrawn(const struct known *known, const struct entry *entry, int64_t created_ms)
{
    uint64_t time_ms = known->withdrawal->time_ms;
    struct digest build = product_build_digest(entry->wire->product, &entry->key);
    if ((uint64_t)created_ms <= time_ms && time_ms <= (uint64_t)wall_ms())
        add_build(known->audience, &build);
    return withdrawals_contain(known->audience, &build);
}

static void drop_copies_of_one(struct dropping *dropping, struct db *db)
{
    struct key_cursor cursor = {0};
    memcpy(&cursor.key, dropping->known->withdrawal->key.data, DIGEST_SIZE);
    dropping->copies = NULL;
    dropping->count = 0;
    query_by_key(db, cursor, &cursor.key, on_row, dropping);
    for (size_t i = 0; i < dropping->count; i++) {
        struct entry *entry = catalog_load(db, dropping->copies[i].id);
        if (entry && is_withdrawn(dropping->known, entry, dropping->copies[i].created_ms)) {
            log_info("the entry %s was withdrawn, and is dropped", hex(&entry->key, 6).text);
            catalog_remove(db, entry->id);
            dropping->dropped++;
        }
        entry_unref(entry);
    }
}

static void drop_some_copies(void *data, struct db *db)
{
    struct dropping *dropping = data;
    for (size_t i = 0; dropping->known && i < WITHDRAWALS_PER_TASK; i++) {
        drop_copies_of_one(dropping, db);
        dropping->known = dropping->known->hh.next;
    }
    if (dropping->arena.failed)
        index_fail_memory(db);
}

/* Every withdrawal is applied each time, since a bundle may have brought an entry back. */
bool withdrawals_drop_copies(const struct cluster *cluster, struct counter_deltas *deltas,
                             struct error *error)
{
    struct dropping dropping = {.cluster = cluster, .known = knowns};
    bool ok = true;
    while (ok && dropping.known) {
        dropping.dropped = 0;
        ok = index_call(drop_some_copies, &dropping, error);
        if (ok)
            deltas->counts[COUNTER_withdrawn] += dropping.dropped;
        arena_free(&dropping.arena);
    }
    return ok;
}

/* ---- Polling ---- */

static struct {
    struct thread_job job;
    struct cluster *cluster; /* NULL between polls */
    struct counter_deltas deltas;
    int64_t due_ms;
} polling;

static void run_poll(struct thread_job *job)
{
    (void)job;
    struct arena arena = {0};
    struct error error;
    struct sources sources = sources_of(polling.cluster, NULL, &arena);
    for (size_t i = 0; i < sources.count; i++)
        if (!withdrawals_exchange(polling.cluster, sources.items[i], &polling.deltas, &error))
            log_debug("remote store %s: exchange withdrawals: %s", sources.items[i].store->url.name,
                      error.message);
    if (!withdrawals_drop_copies(polling.cluster, &polling.deltas, &error))
        log_warning("drop withdrawn entries: %s", error.message);
    arena_free(&arena);
}

static void after_poll(struct thread_job *job)
{
    (void)job;
    counter_deltas_flush(&polling.deltas);
    cluster_unref(polling.cluster);
    polling.cluster = NULL;
}

void withdrawals_tick(void)
{
    if (!cluster_current || !settings->remote_poll || polling.cluster || now_ms() < polling.due_ms)
        return;
    polling.due_ms = now_ms() + (int64_t)settings->remote_poll;
    polling.cluster = cluster_ref(cluster_current);
    polling.job = (struct thread_job){.run = run_poll, .done = after_poll};
    thread_job_start(&withdrawal_threads, &polling.job);
}

void withdrawals_start(void)
{
    polling.due_ms = 0;
    withdrawals_tick();
}
