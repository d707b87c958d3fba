#include "daemon/history/why.h"

#include "base/container_of.h"
#include "daemon/core/log.h"
#include "daemon/history/misses.h"
#include "daemon/history/request_diff.h"
#include "daemon/scheduler/jobs.h"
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

/* Returns the number of bytes that it read. */
static size_t compare_with(struct inquiry *inquiry, struct traits wanted, struct db *db,
                           sqlite3_stmt *row)
{
    sqlite3_stmt *body =
        db_query(db, "SELECT entry FROM bodies WHERE id = ?", "i", sqlite3_column_int64(row, 0));
    if (!db_row(db, body))
        return 0;
    struct arena arena = {0};
    const Wire__Entry *entry = message_unpack(&arena, &wire__entry__descriptor, db_bytes(body, 0));
    if (entry && entry->request) {
        size_t distance;
        int64_t used_ms = sqlite3_column_int64(row, 3);
        const char *difference =
            traits_difference(&arena, traits_of(&arena, entry->request, NULL), wanted, &distance);
        if (!arena.failed && (!inquiry->difference || distance < inquiry->distance ||
                              (distance == inquiry->distance && used_ms > inquiry->used_ms))) {
            inquiry->difference = arena_strdup(&inquiry->arena, difference);
            inquiry->distance = distance;
            inquiry->used_ms = used_ms;
            memcpy(&inquiry->nearest, db_bytes(row, 1).data, DIGEST_SIZE);
            snprintf(inquiry->nearest_scope, SCOPE_SIZE, "%s", db_text(row, 2));
        }
    }
    inquiry->arena.failed |= arena.failed;
    arena_free(&arena);
    return db_bytes(body, 0).len;
}

static void find_nearest(struct task *task, struct db *db)
{
    struct inquiry *inquiry = container_of(task, struct inquiry, task);
    struct traits wanted = traits_of(&inquiry->arena, inquiry->request, inquiry->context);
    sqlite3_stmt *row = db_query(db,
                                 "SELECT id, key, scope, used_ms, kind FROM entries"
                                 " WHERE label = ? ORDER BY created_ms DESC LIMIT ?",
                                 "ti", inquiry->label, (int64_t)MOST_ROWS);
    for (size_t compared = 0, bytes = 0;
         compared < MOST_COMPARED && bytes < MOST_BYTES && db_row(db, row);) {
        bytes_t key = db_bytes(row, 1);
        const char *scope = db_text(row, 2);
        if (key.len != DIGEST_SIZE || digest_equal(&inquiry->key, key.data) ||
            sqlite3_column_int(row, 4) != (int)inquiry->request->kind ||
            !access_may_see(&inquiry->peer, scope) ||
            !access_may_use(&inquiry->peer, scope, inquiry->request))
            continue;
        bytes += compare_with(inquiry, wanted, db, row);
        compared++;
    }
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

static bool is_being_built(const struct miss *miss)
{
    for (const struct job *job = jobs; job; job = job->next)
        if (job->producer && &job->producer->peer != miss->peer &&
            digest_equal(&job->key, miss->key) &&
            !strcmp(job->producer->peer.scope, miss->peer->scope))
            return true;
    return false;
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
    if (is_being_built(miss))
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
