#include "daemon/history/why.h"

#include "base/container_of.h"
#include "daemon/core/log.h"
#include "daemon/history/misses.h"
#include "daemon/history/request_diff.h"
#include "daemon/store/query.h"
#include "daemon/store/store.h"
#include "proto/description.h"
#include "proto/reason.h"

#include <stdio.h>
#include <stdlib.h>

/* How far back the search for the nearest entry with a label goes. */
enum {
    MOST_ROWS = 256,
    MOST_COMPARED = 32, /* but a described request may be one of an autotuner's many */
    MOST_BYTES = 512 * 1024
};

/* The search for the stored entry that differs least from a request which missed. */
struct nearest_search {
    struct task task;
    uint64_t serial;
    void (*explained)(void *data, const char *text);
    void *data;

    struct arena arena;
    struct peer peer;
    struct digest key;
    const char *label;
    Wire__Request *request;
    Wire__Context *context;
    Wire__Description *description;

    struct db *db; /* within find_nearest() */
    struct request_fields wanted;
    size_t compared, compared_bytes;

    const char *difference; /* from the nearest entry so far */
    size_t distance;
    int64_t used_ms;
    struct digest nearest;
    char nearest_scope[SCOPE_SIZE];
};

static void report_cause(struct miss_record *record, const char *cause,
                         void (*explained)(void *data, const char *text), void *data)
{
    if (record) {
        misses_set_text(&record->cause, cause);
        log_debug("%s missed: %s", record->label ? record->label : "", cause);
    }
    if (explained)
        explained(data, cause);
}

static void compare_with(struct nearest_search *search, const struct entry_row *row)
{
    bytes_t body = query_body(search->db, row->id);
    search->compared++;
    search->compared_bytes += body.len;
    if (!body.len)
        return;
    struct arena arena = {0};
    const Wire__Entry *entry = message_unpack(&arena, &wire__entry__descriptor, body);
    if (entry && entry->request) {
        size_t distance;
        struct request_fields stored = request_fields_of(&arena, entry->request, NULL);
        stored.description = description_copy(&arena, entry->description);
        const char *difference = request_diff_describe(&arena, stored, search->wanted, &distance);
        bool nearer = !search->difference || distance < search->distance ||
                      (distance == search->distance && row->used_ms > search->used_ms);
        if (nearer && !arena.failed) {
            search->difference = arena_strdup(&search->arena, difference);
            search->distance = distance;
            search->used_ms = row->used_ms;
            memcpy(&search->nearest, row->key.data, DIGEST_SIZE);
            snprintf(search->nearest_scope, SCOPE_SIZE, "%s", row->scope);
        }
    }
    search->arena.failed |= arena.failed;
    arena_free(&arena);
}

/* A kernel and the results of its tuning have one label, in different namespaces. */
static bool is_same_sort(const Wire__Request *request, const struct entry_row *row)
{
    if (row->kind != (int)request->kind)
        return false;
    return request->kind != WIRE__KIND__KIND_GROUP || !strcmp(row->program, request->name);
}

static bool consider_entry(void *data, const struct entry_row *row)
{
    struct nearest_search *search = data;
    if (row->key.len == DIGEST_SIZE && !digest_equal(&search->key, row->key.data) &&
        is_same_sort(search->request, row) && access_may_see(&search->peer, row->scope) &&
        access_may_use(&search->peer, row->scope, search->request))
        compare_with(search, row);
    size_t most = search->description ? MOST_ROWS : MOST_COMPARED;
    return search->compared < most && search->compared_bytes < MOST_BYTES;
}

static void find_nearest(struct task *task, struct db *db)
{
    struct nearest_search *search = container_of(task, struct nearest_search, task);
    search->db = db;
    search->wanted = request_fields_of(&search->arena, search->request, search->context);
    search->wanted.description = search->description;
    query_by_label(db, search->label, MOST_ROWS, consider_entry, search);
}

static void end_search(struct task *task, const struct error *error)
{
    struct nearest_search *search = container_of(task, struct nearest_search, task);
    struct miss_record *record = misses_find(search->serial);
    bool compared = search->difference && !error && !search->arena.failed;
    if (record && compared) {
        if (record->outcome == MISS_BUILT)
            record->outcome = MISS_REBUILT;
        record->nearest = search->nearest;
        memcpy(record->nearest_scope, search->nearest_scope, SCOPE_SIZE);
    }
    const char *cause = "no entry has this label";
    if (compared)
        cause = search->difference;
    else if (error)
        cause = error->message;
    else if (search->arena.failed)
        cause = "no entry has this key";
    report_cause(record, cause, search->explained, search->data);
    arena_free(&search->arena);
    free(search);
}

static struct nearest_search *new_search(const struct miss *miss)
{
    struct nearest_search *search = malloc(sizeof *search);
    if (!search)
        return NULL;
    *search = (struct nearest_search){
        .task = {.run = find_nearest, .done = end_search}, .peer = *miss->peer, .key = *miss->key};
    search->label = arena_strdup(&search->arena, miss->label);
    search->request = message_copy(&search->arena, &miss->request->base);
    search->description = description_copy(&search->arena, miss->description);
    if (miss->context) {
        Wire__Context slots = WIRE__CONTEXT__INIT;
        slots.slots = miss->context->slots;
        slots.n_slots = miss->context->n_slots;
        search->context = message_copy(&search->arena, &slots.base);
    }
    if (search->request && !search->arena.failed)
        return search;
    arena_free(&search->arena);
    free(search);
    return NULL;
}

/* The cause, where no search for the nearest entry is needed; else NULL. */
static const char *known_cause(const struct miss *miss)
{
    if (miss->recache)
        return "a rebuild was forced, as by KERNCACHE_RECACHE";
    if (miss->difference)
        return miss->difference;
    const struct miss_record *last = misses_last_build(miss);
    if (!last)
        return NULL;
    if (miss->being_built)
        return "another build of it has not ended";
    return last->uncached_reason ? "its last build was not stored"
                                 : "its last build failed or was cancelled, or its entry was "
                                   "evicted or removed";
}

void why_note(const struct miss *miss, void (*explained)(void *data, const char *text), void *data)
{
    const char *cause = known_cause(miss);
    enum miss_outcome outcome = MISS_BUILT;
    if (explained)
        outcome = MISS_REFUSED;
    else if (cause)
        outcome = MISS_REBUILT;
    struct miss_record *record = misses_add(miss, outcome);
    struct nearest_search *search = cause ? NULL : new_search(miss);
    if (!search) {
        report_cause(record, cause ? cause : "no entry has this key", explained, data);
        return;
    }
    search->serial = record->serial;
    search->explained = explained;
    search->data = data;
    store_submit(&search->task);
}

void why_note_uncached(const struct miss *miss)
{
    struct miss_record *record = miss->key ? misses_last_build(miss) : NULL;
    if (!record)
        record = misses_add(miss, miss->key ? MISS_BUILT : MISS_BYPASSED);
    const Wire__Uncached *uncached = miss->uncached;
    enum reason reason = reason_named(uncached->reason);
    record->probe |= reason == REASON_PROBE;
    misses_set_text(&record->uncached_reason, reason_name(reason));
    misses_set_text(&record->uncached_detail,
                    *uncached->detail ? uncached->detail : reason_meaning(reason));
    log_debug("%s was not stored: %s", miss->label ? miss->label : "a command", uncached->detail);
}
