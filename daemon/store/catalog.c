#include "daemon/store/catalog.h"

#include "base/clock.h"
#include "daemon/core/log.h"
#include "daemon/store/disk_usage.h"
#include "daemon/store/eviction_policy.h"
#include "daemon/store/index.h"
#include "daemon/store/room.h"
#include "proto/request.h"

#include "daemon/store/db.h"
#include <endian.h>
#include <inttypes.h>

static int64_t part_id(bytes_t list, size_t index)
{
    uint64_t id;
    memcpy(&id, list.data + index * sizeof id, sizeof id);
    return (int64_t)le64toh(id);
}

/* Returns the part's id, and adds to `*size` if the part is new. */
static int64_t use_part(struct db *db, bytes_t part, const struct digest *digest, uint64_t *size)
{
    bytes_t name = bytes_of(digest, DIGEST_SIZE);
    int64_t id = db_number(db, "SELECT id FROM parts WHERE digest = ?", "b", name);
    if (!id) {
        db_run(db, "INSERT INTO parts (digest, data) VALUES (?, ?)", "bb", name, part);
        id = sqlite3_last_insert_rowid(db->connection);
        *size += part.len;
    }
    db_run(db, "INSERT INTO part_uses VALUES (?, 1) ON CONFLICT (id) DO UPDATE SET uses = uses + 1",
           "i", id);
    return id;
}

/* Makes room among the entries with this key. Returns whether the one replaced was pinned. */
static bool remove_displaced(struct db *db, const struct entry *entry, bytes_t identity)
{
    bytes_t key = bytes_of(&entry->key, DIGEST_SIZE);
    int64_t same = db_number(db,
                             "SELECT id FROM entries INDEXED BY entries_by_key"
                             " WHERE key = ? AND scope = ? AND identity = ?",
                             "btb", key, entry->scope, identity);
    bool pinned = same && db_number(db, "SELECT pinned FROM entries WHERE id = ?", "i", same);
    int64_t gone = same;
    if (!gone)
        gone = db_number(db,
                         "SELECT id FROM entries INDEXED BY entries_by_key"
                         " WHERE key = ? AND scope = ?"
                         " ORDER BY pinned DESC, used_ms DESC LIMIT 1 OFFSET ?",
                         "bti", key, entry->scope, (int64_t)MAX_VARIANTS - 1);
    if (gone)
        catalog_remove(db, gone);
    return pinned;
}

void catalog_insert(struct db *db, const struct entry *entry)
{
    struct arena arena = {0};
    Wire__Entry wire = *entry->wire;
    Wire__Product product = *wire.product;
    uint64_t *ids = arena_array(&arena, product.n_manifest, sizeof *ids);
    uint64_t size = entry_output_bytes(entry);
    hasher_t hasher;
    hasher_start(&hasher);
    for (size_t i = 0; ids && i < product.n_manifest; i++) {
        struct digest digest = digest_of(product.manifest[i].data, product.manifest[i].len);
        hasher_field(&hasher, &digest, sizeof digest);
        ids[i] = htole64(use_part(db, product.manifest[i], &digest, &size));
    }
    if (product.conditions.len)
        hasher_field(&hasher, product.conditions.data, product.conditions.len);
    struct digest manifest = hasher_finish(&hasher);
    bytes_t identity = bytes_of(&manifest, sizeof manifest);
    bytes_t parts = bytes_of(ids, product.n_manifest * sizeof *ids);
    product.n_manifest = 0;
    wire.product = &product;
    bytes_t body = message_pack(&arena, &wire.base);
    if (arena.failed)
        db_out_of_memory(db);

    bool pinned = remove_displaced(db, entry, identity);
    int64_t now = wall_ms();
    db_run(db, "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
           "ibtbittiiiiiii", entry->id, bytes_of(&entry->key, DIGEST_SIZE), entry->scope, identity,
           (int64_t)wire.request->kind, wire.label, request_program(wire.request), size + body.len,
           product.cost_ms, product.peak_memory, now, now,
           now + eviction_policy_credit(product.cost_ms), (int64_t)pinned);
    db_run(db, "INSERT INTO bodies VALUES (?, ?, ?)", "ibb", entry->id, body, parts);
    disk_usage_count(db, entry->scope, entry->id);
    room_check(db);
    index_changed(db, &entry->key);
    arena_free(&arena);
}

/* The digests are checked because SQLite does not notice a changed byte inside a value, and a
 * manifest that has lost a row would match more than it should. */
static bool load_manifest(struct db *db, struct entry *entry, bytes_t parts, bytes_t identity)
{
    Wire__Product *product = entry->wire->product;
    size_t count = parts.len / sizeof(uint64_t);
    product->manifest = arena_array(&entry->arena, count, sizeof *product->manifest);
    hasher_t hasher;
    hasher_start(&hasher);
    for (product->n_manifest = 0; product->n_manifest < count; product->n_manifest++) {
        sqlite3_stmt *query = db_query(db, "SELECT data FROM parts WHERE id = ?", "i",
                                       part_id(parts, product->n_manifest));
        if (!db_row(db, query))
            return false;
        bytes_t part = db_bytes(query, 0);
        part.data = arena_copy(&entry->arena, part.data, part.len);
        if (entry->arena.failed)
            return false;
        product->manifest[product->n_manifest] = part;
        struct digest digest = digest_of(part.data, part.len);
        hasher_field(&hasher, &digest, sizeof digest);
    }
    if (identity.len != DIGEST_SIZE)
        return false;
    /* A daemon of release 0.1 keeps a newer client's conditions, but leaves them out of this. */
    hasher_t without_conditions = hasher;
    struct digest manifest = hasher_finish(&without_conditions);
    if (digest_equal(&manifest, identity.data))
        return true;
    hasher_field(&hasher, product->conditions.data, product->conditions.len);
    manifest = hasher_finish(&hasher);
    return digest_equal(&manifest, identity.data);
}

/* Fills in `entry` from its row. False if the row is damaged, or memory ran out. */
static bool decode_row(struct db *db, struct entry *entry, sqlite3_stmt *row)
{
    struct error ignored;
    entry->used_ms = sqlite3_column_int64(row, 1);
    entry->wire = message_unpack(&entry->arena, &wire__entry__descriptor, db_bytes(row, 2));
    if (!entry_check(entry->wire, &ignored))
        return false;
    if (!load_manifest(db, entry, db_bytes(row, 3), db_bytes(row, 4)))
        return false;
    if (!entry_finish(entry, &ignored))
        return false;
    bytes_t key = db_bytes(row, 5);
    return key.len == DIGEST_SIZE && digest_equal(&entry->key, key.data);
}

struct entry *catalog_read(struct db *db, uint64_t id)
{
    sqlite3_stmt *query = db_query(db,
                                   "SELECT scope, used_ms, entry, parts, identity, key"
                                   " FROM entries JOIN bodies USING (id) WHERE id = ?",
                                   "i", id);
    if (!db_row(db, query))
        return NULL;
    struct entry *entry = entry_new(db_text(query, 0));
    if (!entry) {
        db_out_of_memory(db);
        return NULL;
    }
    entry->id = id;
    if (decode_row(db, entry, query))
        return entry;
    if (entry->arena.failed)
        db_out_of_memory(db);
    entry_unref(entry);
    return NULL;
}

struct entry *catalog_load(struct db *db, uint64_t id)
{
    struct entry *entry = catalog_read(db, id);
    if (entry || !db_number(db, "SELECT 1 FROM entries WHERE id = ?", "i", id))
        return entry;
    log_warning("the index's entry %016" PRIx64 " is damaged, and is removed", id);
    catalog_remove(db, id);
    return NULL;
}

bool catalog_find_key(struct db *db, uint64_t id, struct digest *key)
{
    sqlite3_stmt *query = db_query(db, "SELECT key FROM entries WHERE id = ?", "i", id);
    bytes_t found = db_row(db, query) ? db_bytes(query, 0) : (bytes_t){0};
    if (found.len == DIGEST_SIZE)
        memcpy(key, found.data, DIGEST_SIZE);
    sqlite3_reset(query);
    return found.len == DIGEST_SIZE;
}

void catalog_remove(struct db *db, uint64_t id)
{
    sqlite3_stmt *query = db_query(db,
                                   "SELECT key, parts FROM entries LEFT JOIN bodies USING (id)"
                                   " WHERE id = ?",
                                   "i", id);
    if (!db_row(db, query))
        return;
    bytes_t key = db_bytes(query, 0), parts = db_bytes(query, 1);
    if (key.len == DIGEST_SIZE)
        index_changed(db, key.data);
    for (size_t i = 0; i < parts.len / sizeof(uint64_t); i++) {
        int64_t part = part_id(parts, i);
        db_run(db, "UPDATE part_uses SET uses = uses - 1 WHERE id = ?", "i", part);
        if (db_number(db, "SELECT uses FROM part_uses WHERE id = ?", "i", part) <= 0) {
            db_run(db, "DELETE FROM part_uses WHERE id = ?", "i", part);
            db_run(db, "DELETE FROM parts WHERE id = ?", "i", part);
        }
    }
    sqlite3_reset(query);
    db_run(db,
           "INSERT OR IGNORE INTO retired SELECT id, scope, size, used_ms FROM entries"
           " WHERE id = ?",
           "i", id);
    db_run(db, "DELETE FROM entries WHERE id = ?", "i", id);
    db_run(db, "DELETE FROM bodies WHERE id = ?", "i", id);
}

void catalog_set_pinned(struct db *db, uint64_t id, bool pinned)
{
    db_run(db, "UPDATE entries SET pinned = ? WHERE id = ?", "ii", (int64_t)pinned, id);
}

void catalog_retire(struct db *db, const struct entry *entry)
{
    db_run(db, "INSERT INTO retired VALUES (?, ?, ?, ?)", "itii", entry->id, entry->scope,
           entry_output_bytes(entry), wall_ms());
    disk_usage_count(db, entry->scope, entry->id);
}
