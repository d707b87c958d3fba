/* SQL on the index's one connection. Index thread.
 *
 * The first failure sticks until the task ends: later statements do nothing and give no rows, so a
 * task need not check each. The task's transaction is then rolled back. */
#ifndef DAEMON_STORE_DB_H
#define DAEMON_STORE_DB_H

#include "proto/frame.h"

#include <sqlite3.h>

struct db {
    sqlite3 *connection; /* NULL while the index cannot be opened */
    struct db_statement *statements;
    int failure; /* SQLite's code, or 0 */
    struct error error;
};

/* `sql` must be a literal: it is prepared once, and known by its address. `types` has a letter for
 * each parameter: i for int64_t, t for a string, b for bytes_t. The strings and bytes must stay
 * valid while the rows are read. */
sqlite3_stmt *db_query(struct db *db, const char *sql, const char *types, ...);
bool db_row(struct db *db, sqlite3_stmt *query);
void db_run(struct db *db, const char *sql, const char *types, ...);
int64_t db_number(struct db *db, const char *sql, const char *types, ...); /* 0 with no row */
void db_script(struct db *db, const char *sql);

const char *db_text(sqlite3_stmt *query, int column); /* never NULL */
bytes_t db_bytes(sqlite3_stmt *query, int column);

/* Fails the task for a cause of its own, which is already in `db->error`. */
void db_fail(struct db *db);
void db_out_of_memory(struct db *db);

void db_reset(struct db *db); /* ends every query */
void db_close(struct db *db);

#endif
