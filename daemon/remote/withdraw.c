/* An operator's withdrawal of keys: signs the withdrawals, adds them to the stores' lists, and
 * deletes the entries there and here. */
#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/log.h"
#include "daemon/remote/remote.h"
#include "daemon/remote/remote_index.h"
#include "daemon/remote/withdrawals.h"
#include "daemon/store/catalog.h"
#include "daemon/store/import.h"
#include "daemon/store/index_call.h"
#include "daemon/store/query.h"
#include "proto/request.h"

#include <stdlib.h>

/* An object to delete. */
struct doomed {
    struct source source;
    struct object_name name;
    size_t records; /* in it, if it is a remote index */
};

struct withdrawing {
    struct thread_job job;
    struct remote_withdrawal *asked;
    struct cluster *cluster;
    struct sources sources;
    struct doomed *doomed;
    size_t doomed_count;
    struct counter_deltas deltas;
    struct arena arena;
};

/* The builds of one key that one audience has. */
struct key_survey {
    struct withdrawing *withdrawing;
    const char *audience;
    struct digest key;
    struct digest *builds;
    size_t count;
    struct db *db;
};

/* The work goes on after a failure, since the other stores can still be mended. */
static void note_failure(struct withdrawing *withdrawing, const struct source *source,
                         const char *step, const struct error *error)
{
    struct error *first = &withdrawing->asked->error;
    if (first->code)
        return;
    *first = *error;
    error_prefix(first, "%s", step);
    if (source)
        error_prefix(first, "remote store %s", source->store->url.name);
}

static void add_build(struct key_survey *survey, const struct entry *entry)
{
    struct digest build = product_build_digest(entry->wire->product, &survey->key);
    for (size_t i = 0; i < survey->count; i++)
        if (digest_equal(&survey->builds[i], &build))
            return;
    ARENA_PUSH(&survey->withdrawing->arena, survey->builds, survey->count, build);
}

static void doom(struct withdrawing *withdrawing, struct doomed doomed)
{
    ARENA_PUSH(&withdrawing->arena, withdrawing->doomed, withdrawing->doomed_count, doomed);
}

/* A record of any signer is withdrawn. Only a trusted one is believed about its size. */
static void survey_record(struct key_survey *survey, struct source source,
                          const Bundle__Record *record)
{
    struct error ignored;
    struct entry *entry = store_import_parse(record->entry, source.shared_scope->scope, &ignored);
    if (!entry)
        return;
    add_build(survey, entry);
    struct digest digest =
        remote_index_record_digest(survey->audience, &survey->key, record->entry);
    const struct keyring *trusted = &survey->withdrawing->cluster->trusted;
    bool is_trusted = signature_check(record->signature, trusted, &digest, &ignored);
    uint64_t size = is_trusted ? entry_output_bytes(entry) : 0;
    for (uint64_t piece = 0; piece * MAX_OBJECT_BYTES < size; piece++)
        doom(survey->withdrawing,
             (struct doomed){.source = source,
                             .name = remote_index_piece_name(survey->audience, &digest, piece)});
    entry_unref(entry);
}

static void survey_source(struct key_survey *survey, struct source source)
{
    struct withdrawing *withdrawing = survey->withdrawing;
    struct arena arena = {0};
    struct buf bytes = {0};
    struct remote_request get = {.kind = REMOTE_GET,
                                 .name = remote_index_name(survey->audience, &survey->key),
                                 .reply = &bytes};
    if (!remote_store_send(source.store, &get, &withdrawing->deltas)) {
        note_failure(withdrawing, &source, "read the entry", &get.error);
    } else if (get.found) {
        const Bundle__RemoteIndex *remote_index =
            message_unpack(&arena, &bundle__remote_index__descriptor, bytes_of_buf(&bytes));
        size_t count = remote_index ? remote_index->n_records : 0;
        doom(withdrawing, (struct doomed){.source = source, .name = get.name, .records = count});
        for (size_t i = 0; i < count && i < MAX_VARIANTS; i++)
            survey_record(survey, source, remote_index->records[i]);
    }
    buf_free(&bytes);
    arena_free(&arena);
}

static bool on_local_row(void *data, const struct entry_row *row)
{
    struct key_survey *survey = data;
    if (!scope_has_audience(survey->withdrawing->cluster, row->scope, survey->audience))
        return true;
    struct entry *entry = catalog_load(survey->db, row->id);
    if (entry)
        add_build(survey, entry);
    entry_unref(entry);
    return true;
}

static void survey_index(void *data, struct db *db)
{
    struct key_survey *survey = data;
    survey->db = db;
    query_by_key(db, (struct key_cursor){.key = survey->key}, &survey->key, on_local_row, survey);
}

static bool has_audience(struct source source, const char *audience)
{
    return !strcmp(source.shared_scope->audience, audience);
}

static void sign_withdrawal(struct withdrawing *withdrawing, const char *audience, const void *key)
{
    struct error error;
    struct key_survey survey = {.withdrawing = withdrawing, .audience = audience};
    memcpy(&survey.key, key, DIGEST_SIZE);
    for (size_t i = 0; i < withdrawing->sources.count; i++)
        if (has_audience(withdrawing->sources.items[i], audience))
            survey_source(&survey, withdrawing->sources.items[i]);
    if (!index_call(survey_index, &survey, &error))
        note_failure(withdrawing, NULL, "read this node's entries", &error);

    Bundle__Withdrawal withdrawal = BUNDLE__WITHDRAWAL__INIT;
    withdrawal.key = bytes_of(key, DIGEST_SIZE);
    withdrawal.builds = bytes_of(survey.builds, survey.count * DIGEST_SIZE);
    withdrawal.time_ms = wall_ms();
    if (!withdrawals_add(withdrawing->cluster, audience, &withdrawal, &error))
        note_failure(withdrawing, NULL, "sign the withdrawal", &error);
}

static bool is_first_of_its_audience(struct sources sources, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (has_audience(sources.items[i], sources.items[index].shared_scope->audience))
            return false;
    return true;
}

static void delete_objects(struct withdrawing *withdrawing)
{
    for (size_t i = 0; i < withdrawing->doomed_count && !cluster_is_out_of_time(); i++) {
        const struct doomed *doomed = &withdrawing->doomed[i];
        struct remote_request request = {.kind = REMOTE_DELETE, .name = doomed->name};
        if (remote_store_send(doomed->source.store, &request, &withdrawing->deltas))
            withdrawing->asked->deleted += doomed->records;
        else
            note_failure(withdrawing, &doomed->source, "delete the entry", &request.error);
    }
}

/* The lists come first: they protect the nodes even if a store refuses to delete. */
static void run(struct thread_job *job)
{
    struct withdrawing *withdrawing = container_of(job, struct withdrawing, job);
    struct sources sources = withdrawing->sources;
    bytes_t keys = withdrawing->asked->keys;
    struct error error;
    for (size_t i = 0; i < sources.count; i++) /* the operator may just have mended one */
        remote_store_end_backoff(sources.items[i].store);
    for (size_t i = 0; i < sources.count; i++)
        for (size_t at = 0; is_first_of_its_audience(sources, i) && at < keys.len;
             at += DIGEST_SIZE)
            sign_withdrawal(withdrawing, sources.items[i].shared_scope->audience, keys.data + at);
    for (size_t i = 0; i < sources.count; i++)
        if (!withdrawals_exchange(withdrawing->cluster, sources.items[i], &withdrawing->deltas,
                                  &error))
            note_failure(withdrawing, &sources.items[i], "list the withdrawal", &error);
    delete_objects(withdrawing);
    if (!withdrawals_drop_copies(withdrawing->cluster, &withdrawing->deltas, &error))
        note_failure(withdrawing, NULL, "drop this node's copies", &error);
    if (withdrawing->arena.failed)
        note_failure(withdrawing, NULL, "withdraw", &out_of_memory);
}

static void free_withdrawing(struct withdrawing *withdrawing)
{
    cluster_unref(withdrawing->cluster);
    arena_free(&withdrawing->arena);
    free(withdrawing);
}

static void after_run(struct thread_job *job)
{
    struct withdrawing *withdrawing = container_of(job, struct withdrawing, job);
    struct remote_withdrawal *asked = withdrawing->asked;
    if (!job->started)
        error_set(&asked->error, ERR_SYSTEM, "the daemon could not start a thread");
    asked->dropped = withdrawing->deltas.counts[COUNTER_withdrawn];
    counter_deltas_flush(&withdrawing->deltas);
    free_withdrawing(withdrawing);
    asked->done(asked);
}

static bool choose_sources(struct withdrawing *withdrawing, struct error *error)
{
    struct sources all = sources_of(withdrawing->cluster, NULL, &withdrawing->arena);
    struct sources *chosen = &withdrawing->sources;
    bool any_writable = false;
    for (size_t i = 0; i < all.count; i++) {
        struct source source = all.items[i];
        bool writable = source_is_writable(withdrawing->cluster, source);
        any_writable |= writable;
        if (writable && access_may_change(withdrawing->asked->peer, source.shared_scope->scope))
            ARENA_PUSH(&withdrawing->arena, chosen->items, chosen->count, source);
    }
    if (withdrawing->arena.failed)
        return fail_memory(error);
    if (!any_writable)
        return fail(error, ERR_DENIED,
                    "this node only reads its remote stores (remote-read-only); withdraw on one "
                    "that has a signing-key");
    if (!chosen->count)
        return fail(error, ERR_DENIED, "you may not change any scope that is in remote-scopes");
    return true;
}

bool remote_withdraw(struct remote_withdrawal *asked, struct error *error)
{
    if (!cluster_current)
        return fail(error, ERR_INVALID,
                    "this daemon has no remote store; 'kerncache rm' removes its own entries");
    struct withdrawing *withdrawing = malloc(sizeof *withdrawing);
    if (!withdrawing)
        return fail_memory(error);
    *withdrawing = (struct withdrawing){.job = {.run = run, .done = after_run},
                                        .asked = asked,
                                        .cluster = cluster_ref(cluster_current)};
    if (!choose_sources(withdrawing, error)) {
        free_withdrawing(withdrawing);
        return false;
    }
    for (size_t at = 0; at < asked->keys.len; at += DIGEST_SIZE)
        log_info("pid %d of %s withdraws %s", asked->peer->pid, asked->peer->scope,
                 hex(asked->keys.data + at, DIGEST_SIZE).text);
    thread_job_start(&withdrawal_threads, &withdrawing->job);
    return true;
}
