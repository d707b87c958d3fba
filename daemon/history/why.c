#include "daemon/history/why.h"

#include "base/container_of.h"
#include "daemon/core/log.h"
#include "daemon/history/misses.h"
#include "daemon/history/request_diff.h"
#include "daemon/store/query.h"
#include "daemon/store/store.h"
#include "proto/reason.h"

#include <stdio.h>
#include <stdlib.h>

/* How far back the search for the nearest entry with a label goes. */
enum {
    MOST_ROWS = 256,
    MOST_COMPARED = 32,
    MOST_BYTES = 256 * 1024
};

/* A miss whose cause is being worked out. */
struct inquiry {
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

    struct db *db; /* within find_nearest() */
    struct traits wanted;
    size_t compared, compared_bytes;

    const char *difference; /* from the nearest entry so far */
    size_t distance;
    int64_t used_ms;
    struct digest nearest;
    char nearest_scope[SCOPE_SIZE];
};

static void conclude(struct miss_record *record, const char *cause,
                     void (*explained)(void *data, const char *text), void *data)
{
    if (record) {
        misses_set_text(&record->cause, cause);
        log_debug("%s missed: %s", record->label ? record->label : "", cause);
    }
    if (explained)
        explained(data, cause);
}

static void compare_with(struct inquiry *inquiry, const struct entry_row *row)
{
    bytes_t body = query_body(inquiry->db, row->id);
    inquiry->compared++;
    inquiry->compared_bytes += body.len;
    if (!body.len)
        return;
    struct arena arena = {0};
    const Wire__Entry *entry = message_unpack(&arena, &wire__entry__descriptor, body);
    if (entry && entry->request) {
        size_t distance;
        struct traits stored = traits_of(&arena, entry->request, NULL);
        const char *difference = traits_difference(&arena, stored, inquiry->wanted, &distance);
        bool nearer = !inquiry->difference || distance < inquiry->distance ||
                      (distance == inquiry->distance && row->used_ms > inquiry->used_ms);
        if (nearer && !arena.failed) {
            inquiry->difference = arena_strdup(&inquiry->arena, difference);
            inquiry->distance = distance;
            inquiry->used_ms = row->used_ms;
            memcpy(&inquiry->nearest, row->key.data, DIGEST_SIZE);
            snprintf(inquiry->nearest_scope, SCOPE_SIZE, "%s", row->scope);
        }
    }
    inquiry->arena.failed |= arena.failed;
    arena_free(&arena);
}

static bool consider_entry(void *data, const struct entry_row *row)
{
    struct inquiry *inquiry = data;
    if (row->key.len == DIGEST_SIZE && !digest_equal(&inquiry->key, row->key.data) &&
        row->kind == (int)inquiry->request->kind && access_may_see(&inquiry->peer, row->scope) &&
        access_may_use(&inquiry->peer, row->scope, inquiry->request))
        compare_with(inquiry, row);
    return inquiry->compared < MOST_COMPARED && inquiry->compared_bytes < MOST_BYTES;
}

static void find_nearest(struct task *task, struct db *db)
{
    struct inquiry *inquiry = container_of(task, struct inquiry, task);
    inquiry->db = db;
    inquiry->wanted = traits_of(&inquiry->arena, inquiry->request, inquiry->context);
    query_by_label(db, inquiry->label, MOST_ROWS, consider_entry, inquiry);
}

static void end_inquiry(struct task *task, const struct error *error)
{
    struct inquiry *inquiry = container_of(task, struct inquiry, task);
    struct miss_record *record = misses_find(inquiry->serial);
    bool compared = inquiry->difference && !error && !inquiry->arena.failed;
    if (record && compared) {
        record->outcome = record->outcome == MISS_BUILT ? MISS_REBUILT : record->outcome;
        record->nearest = inquiry->nearest;
        memcpy(record->nearest_scope, inquiry->nearest_scope, SCOPE_SIZE);
    }
    conclude(record,
             compared                ? inquiry->difference
             : error                 ? error->message
             : inquiry->arena.failed ? "no entry has this key"
                                     : "no entry has this label",
             inquiry->explained, inquiry->data);
    arena_free(&inquiry->arena);
    free(inquiry);
}

static struct inquiry *new_inquiry(const struct miss *miss)
{
    struct inquiry *inquiry = malloc(sizeof *inquiry);
    if (!inquiry)
        return NULL;
    *inquiry = (struct inquiry){{find_nearest, end_inquiry}, .peer = *miss->peer, *miss->key};
    inquiry->label = arena_strdup(&inquiry->arena, miss->label);
    inquiry->request = message_copy(&inquiry->arena, &miss->request->base);
    if (miss->context) {
        Wire__Context slots = WIRE__CONTEXT__INIT;
        slots.slots = miss->context->slots;
        slots.n_slots = miss->context->n_slots;
        inquiry->context = message_copy(&inquiry->arena, &slots.base);
    }
    if (inquiry->request && !inquiry->arena.failed)
        return inquiry;
    arena_free(&inquiry->arena);
    free(inquiry);
    return NULL;
}

/* The cause, where it takes no search. */
static const char *plain_cause(const struct miss *miss)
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
    const char *cause = plain_cause(miss);
    struct miss_record *record = misses_add(miss, explained ? MISS_REFUSED
                                                  : cause   ? MISS_REBUILT
                                                            : MISS_BUILT);
    struct inquiry *inquiry = cause ? NULL : new_inquiry(miss);
    if (!inquiry) {
        conclude(record, cause ? cause : "no entry has this key", explained, data);
        return;
    }
    inquiry->serial = record->serial;
    inquiry->explained = explained;
    inquiry->data = data;
    store_submit(&inquiry->task);
}

void why_note_uncached(const struct miss *miss)
{
    struct miss_record *record = miss->key ? misses_last_build(miss) : NULL;
    if (!record)
        record = misses_add(miss, miss->key ? MISS_BUILT : MISS_BYPASSED);
    const Wire__Uncached *uncached = miss->uncached;
    enum reason reason = reason_named(uncached->reason);
    misses_set_text(&record->uncached_reason, reason_name(reason));
    misses_set_text(&record->uncached_detail,
                    *uncached->detail ? uncached->detail : reason_meaning(reason));
    log_debug("%s was not stored: %s", miss->label ? miss->label : "a command", uncached->detail);
}
