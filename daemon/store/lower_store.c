#include "daemon/store/lower_store.h"

#include "base/file_info.h"
#include "base/files.h"
#include "base/text.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/catalog.h"
#include "daemon/store/schema.h"
#include "legacy/marks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>

#define WRITE_AHEAD_LOG "-wal"

struct lower_store {
    struct db db;
    char folder[PATH_MAX];
};

static struct file_info stat_index_file(const char *folder, const char *suffix)
{
    char path[PATH_MAX];
    if (!path_format(path, "%s/" INDEX_FILE "%s", folder, suffix))
        return (struct file_info){.type = FILE_TYPE_FAILED};
    return file_stat(AT_FDCWD, path, 0);
}

struct index_state lower_store_state(const char *folder)
{
    struct file_info index = stat_index_file(folder, "");
    struct file_info log = stat_index_file(folder, WRITE_AHEAD_LOG);
    struct fingerprint stamps[] = {index.stamp, log.stamp};
    return (struct index_state){
        .exists = index.type != FILE_TYPE_ABSENT,
        .closed = log.type == FILE_TYPE_ABSENT,
        .changed_ms = 1000 * (index.mtime_s > log.mtime_s ? index.mtime_s : log.mtime_s),
        .stamp = fingerprint_of(stamps, sizeof stamps)};
}

/* The index has the outputs' digests, so only its own files need to be trusted. */
static bool copy_index_file(const char *folder, const char *copies, const char *suffix,
                            struct error *error)
{
    char from[PATH_MAX], to[PATH_MAX];
    if (!path_format(from, "%s/" INDEX_FILE "%s", folder, suffix))
        return fail_errno(error, "%s", folder);
    path_format(to, "%s/index%s", copies, suffix);
    int fd = open_to_hash(from);
    if (fd < 0 && errno == ENOENT && *suffix)
        return true;
    if (fd < 0)
        return fail_errno(error, "%s", from);
    bool ok = cache_dir_trusts(fd, from, S_IWGRP | S_IWOTH, error);
    if (ok)
        ok = copy_file(fd, to, 0600, error);
    close_fd(&fd);
    return ok;
}

static bool open_copy(struct lower_store *store, const char *copies, struct error *error)
{
    struct db *db = &store->db;
    if (!make_folders(copies, 0700, error))
        return false;
    if (!copy_index_file(store->folder, copies, "", error))
        return false;
    if (!copy_index_file(store->folder, copies, WRITE_AHEAD_LOG, error))
        return false;
    char path[PATH_MAX];
    path_format(path, "%s/index", copies);
    if (schema_open(db, path, schema_migrations, schema_version))
        db_script(db, "PRAGMA synchronous = OFF; PRAGMA cache_size = -256;"
                      "SELECT 1 FROM entries JOIN bodies USING (id) LIMIT 1");
    if (!db->failure)
        return true;
    *error = db->error;
    if (db->failure == SQLITE_CORRUPT || db->failure == SQLITE_NOTADB)
        error->code = ERR_LOAD;
    return fail_within(error, "the copy of %s/" INDEX_FILE, store->folder);
}

struct lower_store *lower_store_open(const char *folder, struct error *error)
{
    static _Atomic uint64_t serial;
    struct lower_store *store = calloc(1, sizeof *store);
    if (!store) {
        *error = out_of_memory;
        return NULL;
    }
    path_format(store->folder, "%s", folder);
    struct path copies = cache_dir_path("tmp/lower-%" PRIu64, ++serial);
    bool ok = open_copy(store, copies.text, error);
    struct error ignored;               /* tmp/ is emptied at the next start */
    remove_tree(copies.text, &ignored); /* the connection keeps its files open */
    if (ok)
        return store;
    lower_store_close(store);
    return NULL;
}

void lower_store_close(struct lower_store *store)
{
    if (store)
        db_close(&store->db);
    free(store);
}

/* Damage to one page costs only the entries on it. */
static void end_query(struct db *db)
{
    db_reset(db);
    db->failure = 0;
}

struct entry *lower_store_read(struct lower_store *store, uint64_t id)
{
    struct entry *entry = catalog_read(&store->db, id);
    end_query(&store->db);
    if (!entry)
        return NULL;
    entry->lower_store = store->folder;
    if (is_plain_name(entry->scope) && !legacy_mark(entry->wire->request, entry->wire->product))
        return entry;
    entry_unref(entry);
    return NULL;
}

static void collect_ids(struct db *db, sqlite3_stmt *query, struct buf *ids)
{
    while (db_row(db, query)) {
        uint64_t id = sqlite3_column_int64(query, 0);
        buf_add(ids, &id, sizeof id);
    }
    end_query(db);
}

void lower_store_find(struct lower_store *store, const struct digest *key, struct buf *ids)
{
    sqlite3_stmt *query =
        db_query(&store->db, "SELECT id FROM entries WHERE key = ? ORDER BY used_ms DESC", "b",
                 bytes_of(key, DIGEST_SIZE));
    collect_ids(&store->db, query, ids);
}

void lower_store_list(struct lower_store *store, const char *scope, int64_t since_ms,
                      struct buf *ids)
{
    sqlite3_stmt *query = db_query(&store->db,
                                   "SELECT id FROM entries WHERE scope = ?"
                                   " AND (pinned OR used_ms >= ?) ORDER BY used_ms DESC",
                                   "ti", scope, since_ms);
    collect_ids(&store->db, query, ids);
}
