#include "daemon/store/db.h"

#include <assert.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <utlist.h>

struct db_statement {
    const char *sql;
    sqlite3_stmt *prepared;
    struct db_statement *next;
};

static bool check(struct db *db, int result)
{
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return true;
    if (db->failure)
        return false;
    db->failure = result & 0xff;
    errno = db->failure == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(db->connection);
    if (errno && (db->failure == SQLITE_FULL || db->failure == SQLITE_IOERR))
        return fail_errno(&db->error, "index");
    if (result == SQLITE_NOMEM)
        return fail(&db->error, ERR_MEMORY, "index: %s", out_of_memory.message);
    return fail(&db->error, ERR_SYSTEM, "index: %s", sqlite3_errmsg(db->connection));
}

void db_fail(struct db *db)
{
    if (!db->failure)
        db->failure = SQLITE_ABORT;
}

void db_out_of_memory(struct db *db)
{
    check(db, SQLITE_NOMEM);
}

static sqlite3_stmt *prepare(struct db *db, const char *sql)
{
    struct db_statement *statement;
    LL_SEARCH_SCALAR(db->statements, statement, sql, sql);
    if (statement) {
        sqlite3_reset(statement->prepared);
        return statement->prepared;
    }
    statement = calloc(1, sizeof *statement);
    if (!statement) {
        db_out_of_memory(db);
        return NULL;
    }
    int result = sqlite3_prepare_v3(db->connection, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                    &statement->prepared, NULL);
    if (!check(db, result)) {
        free(statement);
        return NULL;
    }
    statement->sql = sql;
    LL_PREPEND(db->statements, statement);
    return statement->prepared;
}

static sqlite3_stmt *bind(struct db *db, const char *sql, const char *types, va_list args)
{
    sqlite3_stmt *query = db->failure ? NULL : prepare(db, sql);
    for (int i = 0; query && types[i]; i++) {
        int result;
        if (types[i] == 'i') {
            result = sqlite3_bind_int64(query, i + 1, va_arg(args, int64_t));
        } else if (types[i] == 't') {
            result = sqlite3_bind_text(query, i + 1, va_arg(args, const char *), -1, SQLITE_STATIC);
        } else {
            assert(types[i] == 'b');
            bytes_t bytes = va_arg(args, bytes_t);
            result = sqlite3_bind_blob64(query, i + 1, bytes.len ? bytes.data : (const void *)"",
                                         bytes.len, SQLITE_STATIC);
        }
        check(db, result);
    }
    return query;
}

#define BIND(query)                                   \
    va_list args;                                     \
    va_start(args, types);                            \
    sqlite3_stmt *query = bind(db, sql, types, args); \
    va_end(args)

sqlite3_stmt *db_query(struct db *db, const char *sql, const char *types, ...)
{
    BIND(query);
    return query;
}

bool db_row(struct db *db, sqlite3_stmt *query)
{
    if (db->failure)
        return false;
    int result = sqlite3_step(query);
    check(db, result);
    return result == SQLITE_ROW;
}

void db_run(struct db *db, const char *sql, const char *types, ...)
{
    BIND(query);
    while (db_row(db, query))
        continue;
}

int64_t db_number(struct db *db, const char *sql, const char *types, ...)
{
    BIND(query);
    int64_t number = db_row(db, query) ? sqlite3_column_int64(query, 0) : 0;
    check(db, sqlite3_reset(query));
    return number;
}

void db_script(struct db *db, const char *sql)
{
    if (!db->failure)
        check(db, sqlite3_exec(db->connection, sql, NULL, NULL, NULL));
}

const char *db_text(sqlite3_stmt *query, int column)
{
    const unsigned char *text = sqlite3_column_text(query, column);
    return text ? (const char *)text : "";
}

bytes_t db_bytes(sqlite3_stmt *query, int column)
{
    const void *data = sqlite3_column_blob(query, column);
    return bytes_of(data, data ? sqlite3_column_bytes(query, column) : 0);
}

void db_reset(struct db *db)
{
    for (struct db_statement *at = db->statements; at; at = at->next)
        sqlite3_reset(at->prepared);
}

void db_close(struct db *db)
{
    while (db->statements) {
        struct db_statement *statement = db->statements;
        db->statements = statement->next;
        sqlite3_finalize(statement->prepared);
        free(statement);
    }
    sqlite3_close(db->connection);
    db->connection = NULL;
}
