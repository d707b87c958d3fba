#include "daemon/store/import.h"

#include "base/files.h"
#include "daemon/store/catalog.h"
#include "daemon/store/entry_folder.h"
#include "legacy/marks.h"
#include "proto/bundle_stream.h"
#include "proto/manifest.h"
#include "proto/request.h"

#include "daemon/store/db.h"
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_OUTPUT (UINT64_C(1) << 48) /* so that no sum of sizes overflows */

static bool check(Wire__Entry *wire, struct error *error)
{
    if (!entry_check(wire, error))
        return false;
    if (strlen(wire->label) > MAX_NAME_BYTES)
        return fail(error, ERR_LIMIT, "a label is over the limit of %d bytes", MAX_NAME_BYTES);
    for (size_t i = 0; i < wire->product->n_outputs; i++) {
        Wire__Output *output = wire->product->outputs[i];
        output->mode &= 0777;
        if (output->size > LARGEST_OUTPUT)
            return fail(error, ERR_LIMIT, "%s has an impossible size", output->name);
    }
    return true;
}

struct entry *store_import_parse(bytes_t record, const char *scope, struct error *error)
{
    struct entry *entry = entry_new(scope);
    if (!entry) {
        *error = out_of_memory;
        return NULL;
    }
    entry->wire = message_unpack(&entry->arena, &wire__entry__descriptor, record);
    if (!check(entry->wire, error)) {
        entry_unref(entry);
        return NULL;
    }
    entry->key = request_key(entry->wire->request);
    return entry;
}

bool store_import_begin(const struct entry *entry, struct error *error)
{
    struct path folder = entry_folder_staging_path(entry);
    if (mkdir(folder.text, 0755) == 0)
        return true;
    if (!make_folders(cache_dir_path("tmp").text, 0700, error))
        return false;
    return make_folders(folder.text, 0755, error);
}

static bool copy_output(const Wire__Output *output, int to, store_import_read_fn *read, void *data,
                        struct digest *digest, struct error *error)
{
    char block[TRANSFER_BLOCK];
    hasher_t hasher;
    hasher_start(&hasher);
    for (uint64_t left = output->size; left;) {
        size_t size = left < sizeof block ? left : sizeof block;
        if (!read(data, block, size, error))
            return false;
        if (!hasher_write(&hasher, to, block, size))
            return fail_errno(error, "write %s", output->name);
        left -= size;
    }
    *digest = hasher_finish(&hasher);
    return true;
}

bool store_import_output(const struct entry *entry, const Wire__Output *output,
                         store_import_read_fn *read, void *data, struct error *error)
{
    int to = entry_folder_create_output(entry, output);
    if (to < 0)
        return fail_errno(error, "write %s", output->name);
    struct digest digest;
    if (!copy_output(output, to, read, data, &digest, error)) {
        close(to);
        return false;
    }
    if (close(to))
        return fail_errno(error, "write %s", output->name);
    if (!digest_equal(&digest, output->digest.data))
        return fail(error, ERR_INVALID, "%s was altered: its digest differs", output->name);
    return true;
}

static bool same_manifest(const Wire__Product *a, const Wire__Product *b)
{
    struct digest first = manifest_digest(a), second = manifest_digest(b);
    return digest_equal(&first, &second);
}

/* Whether `entry` should take the place of `other`, which has the same manifest. */
static bool supersedes(const Wire__Entry *entry, const Wire__Entry *other)
{
    if (entry->product->rules > other->product->rules)
        return true;
    return legacy_mark(other->request, other->product) &&
           !legacy_mark(entry->request, entry->product);
}

bool store_import_is_known(struct db *db, const struct entry *entry)
{
    sqlite3_stmt *query =
        db_query(db, "SELECT id FROM entries INDEXED BY entries_by_key WHERE key = ? AND scope = ?",
                 "bt", bytes_of(&entry->key, DIGEST_SIZE), entry->scope);
    bool known = false;
    while (db_row(db, query)) {
        struct entry *other = known ? NULL : catalog_load(db, sqlite3_column_int64(query, 0));
        known |= other && same_manifest(entry->wire->product, other->wire->product) &&
                 !supersedes(entry->wire, other->wire);
        entry_unref(other);
    }
    return known;
}

void store_import_commit(struct db *db, const struct entry *entry)
{
    if (db->failure)
        return;
    if (entry_folder_commit(entry, &db->error))
        catalog_insert(db, entry);
    else
        db_fail(db);
}
