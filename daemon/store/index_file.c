#include "daemon/store/index_file.h"

#include "base/files.h"
#include "daemon/core/log.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define RESERVE "private/reserve"

enum {
    RESERVE_BYTES = 1 << 20
};

static ino_t opened; /* the inode of the open index */

static bool is_corrupt(const struct db *db)
{
    return db->failure == SQLITE_CORRUPT || db->failure == SQLITE_NOTADB;
}

static bool is_full(const struct db *db)
{
    return db->failure && (db->error.system == ENOSPC || db->error.system == EDQUOT);
}

static void set_aside(struct db *db)
{
    struct path aside = cache_dir_path(INDEX_FILE ".corrupt");
    log_error("the index is corrupt (%s); it is set aside as %s, and entries will be rebuilt",
              db->error.message, aside.text);
    db_close(db);
    rename(cache_dir_path(INDEX_FILE).text, aside.text);
    unlink(cache_dir_path(INDEX_FILE "-wal").text);
}

/* Deleting rows takes room too, so a reserve file is kept back for when the disk is full. */
static void keep_reserve(void)
{
    struct path path = cache_dir_path(RESERVE);
    if (!access(path.text, F_OK) || cache_dir_free_bytes() < 8 * RESERVE_BYTES)
        return;
    int fd = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && posix_fallocate(fd, 0, RESERVE_BYTES))
        unlink(path.text);
    close_fd(&fd);
}

static bool try_open(struct db *db)
{
    struct path path = cache_dir_path(INDEX_FILE);
    struct stat status;
    if (!schema_open(db, path.text, schema_migrations, schema_version))
        return false;
    /* Touches each table, so that damage or a foreign file shows now. */
    db_script(db, "SELECT 1 FROM entries LIMIT 1; SELECT 1 FROM bodies LIMIT 1;"
                  "SELECT 1 FROM parts LIMIT 1; SELECT * FROM retired_usage; SELECT * FROM usage");
    db_script(db, schema_additions);
    if (db->failure == SQLITE_ERROR)
        db->failure = SQLITE_CORRUPT;
    if (db->failure)
        db_close(db);
    opened = stat(path.text, &status) ? 0 : status.st_ino;
    return !db->failure;
}

bool index_file_open(struct db *db)
{
    if (try_open(db))
        return true;
    bool recoverable = is_corrupt(db) || is_full(db);
    index_file_recover(db);
    if (!recoverable)
        return false;
    return try_open(db);
}

static bool was_removed_or_replaced(void)
{
    struct stat status;
    if (stat(cache_dir_path(INDEX_FILE).text, &status))
        return errno == ENOENT;
    return status.st_ino != opened;
}

bool index_file_verify(struct db *db, bool *reopened)
{
    bool restored = cache_dir_restore(&db->error);
    if (!restored && (db->error.code == ERR_BUSY || !db->connection))
        return false;
    if (db->connection && was_removed_or_replaced()) {
        log_warning("the index was removed or replaced; opening it again");
        db_close(db);
    }
    *reopened = false;
    if (!db->connection)
        *reopened = index_file_open(db);
    keep_reserve();
    return db->connection;
}

void index_file_recover(struct db *db)
{
    bool in_transaction = db->connection && !sqlite3_get_autocommit(db->connection);
    if (in_transaction) {
        if (sqlite3_exec(db->connection, "ROLLBACK", NULL, NULL, NULL) != SQLITE_OK)
            db_close(db);
    }
    if (is_corrupt(db))
        set_aside(db);
    if (is_full(db))
        unlink(cache_dir_path(RESERVE).text);
    if (is_full(db) && db->connection) /* SQLite then reuses its write-ahead log */
        sqlite3_wal_checkpoint(db->connection, NULL);
}
