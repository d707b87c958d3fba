#include "daemon/store/query.h"

#include "daemon/store/db.h"

#include <stdio.h>

/* The columns are in the order in which read_rows() takes them. */
#define SELECT_ROWS                                                                              \
    "SELECT id, key, scope, label, program, kind, size, cost_ms, peak_memory, hits, created_ms," \
    " used_ms, pinned FROM entries"

static void read_rows(struct db *db, sqlite3_stmt *query, entry_row_fn *each, void *data)
{
    while (db_row(db, query)) {
        struct entry_row row = {
            .id = sqlite3_column_int64(query, 0),
            .key = db_bytes(query, 1),
            .scope = db_text(query, 2),
            .label = db_text(query, 3),
            .program = db_text(query, 4),
            .kind = sqlite3_column_int(query, 5),
            .size = sqlite3_column_int64(query, 6),
            .cost_ms = sqlite3_column_int64(query, 7),
            .peak_memory = sqlite3_column_int64(query, 8),
            .hits = sqlite3_column_int64(query, 9),
            .created_ms = sqlite3_column_int64(query, 10),
            .used_ms = sqlite3_column_int64(query, 11),
            .pinned = sqlite3_column_int(query, 12),
        };
        if (!each(data, &row))
            break;
    }
    sqlite3_reset(query); /* the bound parameters may be on the caller's stack */
}

void query_by_key(struct db *db, struct key_cursor after, const struct digest *last_key,
                  entry_row_fn *each, void *data)
{
    sqlite3_stmt *query = db_query(
        db,
        SELECT_ROWS
        " INDEXED BY entries_by_key"
        " WHERE key BETWEEN ?1 AND ?2 AND (key > ?1 OR id > ?3) AND length(key) = length(?1)"
        " ORDER BY key, id",
        "bbi", bytes_of(&after.key, DIGEST_SIZE), bytes_of(last_key, DIGEST_SIZE), after.id);
    read_rows(db, query, each, data);
}

void query_by_id(struct db *db, int64_t after_id, int64_t limit, entry_row_fn *each, void *data)
{
    sqlite3_stmt *query =
        db_query(db, SELECT_ROWS " WHERE id > ? ORDER BY id LIMIT ?", "ii", after_id, limit);
    read_rows(db, query, each, data);
}

void query_by_label(struct db *db, const char *label, int64_t limit, entry_row_fn *each, void *data)
{
    sqlite3_stmt *query = db_query(
        db, SELECT_ROWS " WHERE label = ? ORDER BY created_ms DESC LIMIT ?", "ti", label, limit);
    read_rows(db, query, each, data);
}

void query_with_peak_memory(struct db *db, int64_t limit, entry_row_fn *each, void *data)
{
    sqlite3_stmt *query = db_query(
        db, SELECT_ROWS " WHERE peak_memory > 0 ORDER BY used_ms DESC LIMIT ?", "i", limit);
    read_rows(db, query, each, data);
}

int64_t query_last_use(struct db *db, uint64_t id, uint64_t user)
{
    return db_number(db, "SELECT used_ms FROM users WHERE id = ? AND user = ?", "ii", id, user);
}

bool query_summary(struct db *db, uint64_t id, struct entry_summary *summary)
{
    sqlite3_stmt *query = db_query(db, "SELECT scope, size FROM entries WHERE id = ?", "i", id);
    if (!db_row(db, query))
        return false;
    snprintf(summary->scope, sizeof summary->scope, "%s", db_text(query, 0));
    summary->size = sqlite3_column_int64(query, 1);
    sqlite3_reset(query);
    return true;
}

bytes_t query_body(struct db *db, uint64_t id)
{
    sqlite3_stmt *query = db_query(db, "SELECT entry FROM bodies WHERE id = ?", "i", id);
    if (!db_row(db, query))
        return (bytes_t){0};
    return db_bytes(query, 0);
}

struct store_usage query_usage(struct db *db)
{
    struct store_usage usage;
    usage.entries = db_number(db, "SELECT sum(entries) FROM usage", "");
    usage.bytes = db_number(db, "SELECT sum(bytes) FROM usage", "");
    usage.retired_bytes = db_number(db, "SELECT bytes FROM retired_usage", "");
    usage.disk_bytes = usage.bytes + usage.retired_bytes +
                       db_number(db, "SELECT sum(total) FROM overhead_usage", "");
    return usage;
}
