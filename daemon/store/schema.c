#include "daemon/store/schema.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>

const char *const schema_migrations[] = {
    /* An id is random, and names the entry's folder, so that no path ever means two things.
     * `identity` is the digest of the manifest. `worth` orders eviction: see eviction_policy.h. */
    "CREATE TABLE entries (id INTEGER PRIMARY KEY, key BLOB NOT NULL, scope TEXT NOT NULL,"
    "  identity BLOB NOT NULL, kind INTEGER NOT NULL, label TEXT NOT NULL, program TEXT NOT NULL,"
    "  size INTEGER NOT NULL, cost_ms INTEGER NOT NULL, peak_memory INTEGER NOT NULL,"
    "  created_ms INTEGER NOT NULL, used_ms INTEGER NOT NULL, worth INTEGER NOT NULL,"
    "  hits INTEGER NOT NULL DEFAULT 0, pinned INTEGER NOT NULL DEFAULT 0);"
    "CREATE INDEX entries_by_key ON entries (key);"
    "CREATE INDEX entries_by_label ON entries (label, created_ms);"
    "CREATE INDEX entries_by_use ON entries (scope, pinned, used_ms);"
    "CREATE INDEX entries_by_worth ON entries (scope, pinned, worth);"

    /* `entry` is a wire.Entry without its manifest; `parts` lists that as 64-bit ids. */
    "CREATE TABLE bodies (id INTEGER PRIMARY KEY, entry BLOB NOT NULL, parts BLOB NOT NULL);"
    "CREATE TABLE parts (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL);"
    "CREATE TABLE part_uses (id INTEGER PRIMARY KEY, uses INTEGER NOT NULL);"

    /* Folders without an entry, kept while someone may still use their paths. */
    "CREATE TABLE retired (id INTEGER PRIMARY KEY, scope TEXT NOT NULL, size INTEGER NOT NULL,"
    "  used_ms INTEGER NOT NULL);"
    "CREATE INDEX retired_by_use ON retired (used_ms);"
    "CREATE TABLE retired_usage (folders INTEGER NOT NULL, bytes INTEGER NOT NULL);"
    "INSERT INTO retired_usage VALUES (0, 0);"
    "CREATE TRIGGER retired_in AFTER INSERT ON retired BEGIN"
    "  UPDATE retired_usage SET folders = folders + 1, bytes = bytes + new.size; END;"
    "CREATE TRIGGER retired_out AFTER DELETE ON retired BEGIN"
    "  UPDATE retired_usage SET folders = folders - 1, bytes = bytes - old.size; END;"

    "CREATE TABLE usage (scope TEXT PRIMARY KEY, entries INTEGER NOT NULL, bytes INTEGER NOT NULL);"
    "CREATE TRIGGER count_in AFTER INSERT ON entries BEGIN"
    "  INSERT INTO usage VALUES (new.scope, 1, new.size) ON CONFLICT (scope)"
    "  DO UPDATE SET entries = entries + 1, bytes = bytes + new.size; END;"
    "CREATE TRIGGER count_out AFTER DELETE ON entries BEGIN"
    "  UPDATE usage SET entries = entries - 1, bytes = bytes - old.size WHERE scope = old.scope;"
    "  DELETE FROM usage WHERE scope = old.scope AND entries = 0; END;"

    "CREATE TABLE stamps (slot INTEGER PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value);",
};

const char schema_additions[] =
    /* See disk_usage.h. `owner` is an entry's scope, or '' for a retired folder. */
    "CREATE TABLE IF NOT EXISTS overhead (id INTEGER PRIMARY KEY, owner TEXT NOT NULL,"
    "  bytes INTEGER NOT NULL);"
    "CREATE TABLE IF NOT EXISTS overhead_usage (owner TEXT PRIMARY KEY, total INTEGER NOT NULL);"
    "CREATE TRIGGER IF NOT EXISTS overhead_in AFTER INSERT ON overhead BEGIN"
    "  INSERT INTO overhead_usage VALUES (new.owner, new.bytes) ON CONFLICT (owner)"
    "  DO UPDATE SET total = total + new.bytes; END;"
    "CREATE TRIGGER IF NOT EXISTS overhead_out AFTER DELETE ON overhead BEGIN"
    "  UPDATE overhead_usage SET total = total - old.bytes WHERE owner = old.owner; END;"
    "CREATE TRIGGER IF NOT EXISTS overhead_moved AFTER UPDATE ON overhead BEGIN"
    "  UPDATE overhead_usage SET total = total - old.bytes WHERE owner = old.owner;"
    "  INSERT INTO overhead_usage VALUES (new.owner, new.bytes) ON CONFLICT (owner)"
    "  DO UPDATE SET total = total + new.bytes; END;"
    "CREATE TRIGGER IF NOT EXISTS overhead_retired AFTER DELETE ON entries BEGIN"
    "  UPDATE overhead SET owner = '' WHERE id = old.id; END;"
    "CREATE TRIGGER IF NOT EXISTS overhead_deleted AFTER DELETE ON retired BEGIN"
    "  DELETE FROM overhead WHERE id = old.id; END;"

    /* Who has used an entry of another scope, and so may export it. `user` is peer.user. */
    "CREATE TABLE IF NOT EXISTS users (id INTEGER NOT NULL, user INTEGER NOT NULL,"
    "  used_ms INTEGER NOT NULL, PRIMARY KEY (id, user)) WITHOUT ROWID;"
    "CREATE TRIGGER IF NOT EXISTS users_out AFTER DELETE ON entries BEGIN"
    "  DELETE FROM users WHERE id = old.id; END;";

const int schema_version = COUNT(schema_migrations);

bool schema_open(struct db *db, const char *path, const char *const *migrations, int count)
{
    db->failure =
        sqlite3_open_v2(path, &db->connection,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL);
    if (db->failure) {
        errno = db->connection ? sqlite3_system_errno(db->connection) : ENOMEM;
        error_set_errno(&db->error, "open %s", path);
    }
    /* An exclusive lock needs no -shm file, which a full disk could refuse. */
    db_script(db, "PRAGMA locking_mode = EXCLUSIVE");
    int64_t version = db_number(db, "PRAGMA user_version", "");
    if (version > count) {
        sqlite3_db_config(db->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        error_set(&db->error, ERR_INVALID,
                  "%s has version %jd, from a newer kerncache; this one knows %d. Upgrade, or name "
                  "another cache folder",
                  path, (intmax_t)version, count);
        db_fail(db);
    }
    db_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                  "PRAGMA journal_size_limit = 4194304; PRAGMA cache_size = -8192;"
                  "PRAGMA temp_store = MEMORY");
    if (version < count) {
        char finish[64];
        snprintf(finish, sizeof finish, "PRAGMA user_version = %d; COMMIT", count);
        db_script(db, "BEGIN");
        for (int64_t step = version < 0 ? 0 : version; step < count; step++)
            db_script(db, migrations[step]);
        db_script(db, finish);
    }
    if (db->failure)
        db_close(db);
    return !db->failure;
}
