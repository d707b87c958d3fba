/* The method "list". */
#include "daemon/admin/call.h"

enum {
    ROWS_PER_TASK = 256,
    ROWS_PER_PAGE = 2048
};

/* A page ends on an entry of the caller's, so that its cursor tells nothing of another's. */
struct scan {
    Admin__Entries page;
    struct digest key, last_key;
    int64_t id;
};

static void add_row(struct call *call, Admin__Entries *page, sqlite3_stmt *row)
{
    struct arena *arena = &call->arena;
    Admin__Summary *entry = call_message(call, &admin__summary__descriptor);
    if (!entry)
        return;
    entry->id = sqlite3_column_int64(row, 0);
    entry->key = bytes_of(arena_copy(arena, db_bytes(row, 1).data, DIGEST_SIZE), DIGEST_SIZE);
    entry->scope = arena_strdup(arena, db_text(row, 2));
    entry->kind = sqlite3_column_int(row, 3);
    entry->label = arena_strdup(arena, db_text(row, 4));
    entry->program = arena_strndup(arena, db_text(row, 5), MAX_NAME_BYTES);
    entry->size = sqlite3_column_int64(row, 6);
    entry->cost_ms = sqlite3_column_int64(row, 7);
    entry->peak_memory = sqlite3_column_int64(row, 8);
    entry->created_ms = sqlite3_column_int64(row, 9);
    entry->used_ms = sqlite3_column_int64(row, 10);
    entry->hits = sqlite3_column_int64(row, 11);
    entry->pinned = sqlite3_column_int(row, 12);
    entry->changeable = access_may_change(&call->peer, entry->scope);
    ARENA_PUSH(arena, page->entries, page->n_entries, entry);
}

static ProtobufCMessage *read_rows(struct call *call, struct db *db)
{
    struct scan *scan = call->state;
    struct digest from = scan->key;
    sqlite3_stmt *query = db_query(
        db,
        "SELECT id, key, scope, kind, label, program, size, cost_ms, peak_memory, created_ms,"
        " used_ms, hits, pinned FROM entries INDEXED BY entries_by_key"
        " WHERE key BETWEEN ?1 AND ?2 AND (key > ?1 OR id > ?3) AND length(key) = length(?1)"
        " ORDER BY key, id",
        "bbi", bytes_of(&from, DIGEST_SIZE), bytes_of(&scan->last_key, DIGEST_SIZE), scan->id);
    for (size_t i = 0; i < ROWS_PER_TASK && scan->page.n_entries < ROWS_PER_PAGE; i++) {
        if (!(scan->page.more = db_row(db, query)))
            break;
        scan->id = sqlite3_column_int64(query, 0);
        memcpy(&scan->key, db_bytes(query, 1).data, DIGEST_SIZE);
        if (access_may_see(&call->peer, db_text(query, 2)))
            add_row(call, &scan->page, query);
    }
    db_reset(db); /* it points to `from` */
    return &scan->page.base;
}

static void after_rows(struct call *call, ProtobufCMessage *reply)
{
    const Admin__Entries *page = (Admin__Entries *)reply;
    if (page->more && page->n_entries < ROWS_PER_PAGE && !call_is_orphan(call))
        call_query(call, read_rows, after_rows);
    else
        call_reply(call, reply, NULL);
}

/* The key that starts with `prefix` and goes on with the digit `fill`. */
static bool complete_key(const char *prefix, char fill, struct digest *key)
{
    char digits[2 * DIGEST_SIZE];
    size_t size = strlen(prefix);
    if (size > sizeof digits)
        return false;
    memset(mempcpy(digits, prefix, size), fill, sizeof digits - size);
    return !sodium_hex2bin(key->bytes, DIGEST_SIZE, digits, sizeof digits, NULL, NULL, NULL);
}

void call_list(struct call *call, const Admin__Listing *body)
{
    struct scan *scan = call->state = arena_raw(&call->arena, sizeof *scan);
    if (!scan) {
        call_reply(call, NULL, NULL);
        return;
    }
    *scan = (struct scan){ADMIN__ENTRIES__INIT, .id = INT64_MIN};
    if (!complete_key(body->prefix, '0', &scan->key) ||
        !complete_key(body->prefix, 'f', &scan->last_key)) {
        call_refuse(call, ERR_INVALID, "'%s' is not the start of a key", body->prefix);
        return;
    }
    if (body->after_key.len == DIGEST_SIZE) {
        memcpy(&scan->key, body->after_key.data, DIGEST_SIZE);
        scan->id = (int64_t)body->after_id;
    }
    call_query(call, read_rows, after_rows);
}
