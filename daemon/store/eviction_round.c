#include "daemon/store/eviction_round.h"

#include "base/clock.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/catalog.h"
#include "daemon/store/disk_usage.h"
#include "daemon/store/holds.h"
#include "daemon/store/room.h"

#include <stdio.h>

/* The time that a client gets to open a path, however full the store is. */
enum {
    SHORTEST_GRACE_MS = 2000
};

#define SELECT_ITEMS(table) "SELECT id, size, scope, " DISK_BYTES(table) " FROM " table

static const struct amount everything = {.bytes = INT64_MAX, .entries = INT64_MAX};

/* Appends rows of (id, size, scope, room on the disk) until `*wanted` is met. Skips held ids unless
 * `held`. */
static size_t collect(struct db *db, sqlite3_stmt *query, bool held, struct amount *wanted,
                      struct eviction_item *list, size_t count)
{
    while (count < EVICTION_ROUND_SIZE && amount_is_positive(*wanted) && db_row(db, query)) {
        struct eviction_item *item = &list[count];
        item->id = sqlite3_column_int64(query, 0);
        bool repeated = false;
        for (size_t i = 0; i < count; i++)
            repeated |= list[i].id == item->id;
        if (repeated || (!held && holds_contain(item->id)))
            continue;
        item->size = sqlite3_column_int64(query, 1);
        snprintf(item->scope, SCOPE_SIZE, "%s", db_text(query, 2));
        wanted->bytes -= sqlite3_column_int64(query, 3);
        wanted->entries--;
        count++;
    }
    sqlite3_reset(query);
    return count;
}

static void remove_rows(struct db *db, struct eviction_round *round, sqlite3_stmt *query, bool held,
                        struct amount wanted)
{
    struct eviction_item list[EVICTION_ROUND_SIZE];
    round->removed = collect(db, query, held, &wanted, list, 0);
    for (size_t i = 0; i < round->removed; i++)
        catalog_remove(db, list[i].id);
}

static sqlite3_stmt *oldest(struct db *db, const char *scope, int64_t pinned, int64_t before)
{
    return db_query(db,
                    SELECT_ITEMS("entries") " WHERE scope = ? AND pinned = ?"
                                            " AND used_ms < ? ORDER BY used_ms",
                    "tii", scope, pinned, before);
}

static void take_from(struct db *db, struct eviction_round *round, const char *scope,
                      enum tier tier, struct amount wanted)
{
    int64_t idle = wall_ms() - round->grace;
    if (!amount_is_positive(wanted) || round->removed)
        return;
    if (tier != TIER_IDLE)
        remove_rows(db, round, oldest(db, scope, tier == TIER_PINNED, INT64_MAX), tier >= TIER_HELD,
                    wanted);
    else if (db_row(db, oldest(db, scope, 0, idle))) /* else the next query reads every row */
        remove_rows(
            db, round,
            db_query(
                db,
                SELECT_ITEMS(
                    "entries") " INDEXED BY entries_by_worth"
                               " WHERE scope = ? AND pinned = 0 AND used_ms < ? ORDER BY worth",
                "ti", scope, idle),
            false, wanted);
}

static struct amount sum(struct db *db, sqlite3_stmt *query)
{
    if (!db_row(db, query))
        return (struct amount){0};
    return (struct amount){.bytes = sqlite3_column_int64(query, 0),
                           .entries = sqlite3_column_int64(query, 1)};
}

static struct store_totals read_totals(struct db *db, const struct eviction_round *round)
{
    struct amount retired =
        sum(db, db_query(db, "SELECT " RETIRED_DISK_BYTES ", folders FROM retired_usage", ""));
    struct amount due = sum(
        db,
        db_query(db,
                 "SELECT sum(" DISK_BYTES("retired") "), count(*) FROM retired WHERE used_ms < ?",
                 "i", wall_ms() - round->grace));
    return (struct store_totals){
        .cap = round->cap,
        .listed =
            sum(db, db_query(db, "SELECT sum(" SCOPE_DISK_BYTES "), sum(entries) FROM usage", "")),
        .retired = retired,
        .in_grace = {.bytes = retired.bytes - due.bytes, .entries = retired.entries - due.entries},
        .min_free = round->min_free,
        .free = (int64_t)cache_dir_free_bytes(),
        .folder_limits = room_folder_limits(db),
    };
}

static void choose_entries(struct db *db, struct eviction_round *round,
                           const struct store_totals *totals)
{
    struct arena arena = {0};
    struct eviction_item *scopes = NULL; /* the largest first */
    size_t count = 0;
    sqlite3_stmt *query = db_query(db,
                                   "SELECT scope, " SCOPE_DISK_BYTES " AS room FROM usage"
                                   " ORDER BY CASE WHEN ? THEN entries ELSE room END DESC",
                                   "i", (int64_t)(totals->listed.entries > totals->cap.entries));
    while (db_row(db, query)) {
        struct eviction_item scope = {.size = sqlite3_column_int64(query, 1)};
        snprintf(scope.scope, SCOPE_SIZE, "%s", db_text(query, 0));
        ARENA_PUSH(&arena, scopes, count, scope);
    }
    for (size_t i = 0; i < count && !round->removed; i++)
        remove_rows(db, round, oldest(db, scopes[i].scope, 0, wall_ms() - round->max_age), false,
                    everything);
    for (enum tier tier = 0; tier < TIERS; tier++)
        for (size_t i = 0; i < count; i++)
            if (strcmp(scopes[i].scope, SCOPE_NODE))
                take_from(db, round, scopes[i].scope, tier,
                          (struct amount){.bytes = scopes[i].size - round->user_bytes});
    for (enum tier tier = 0; tier < TIERS; tier++)
        for (size_t i = 0; i < count; i++)
            take_from(db, round, scopes[i].scope, tier, eviction_policy_excess(totals, tier));
    db_reset(db);
    arena_free(&arena);
}

static void add_folders(struct db *db, struct eviction_round *round, int64_t before, bool held,
                        struct amount *wanted)
{
    sqlite3_stmt *query =
        db_query(db, SELECT_ITEMS("retired") " WHERE used_ms < ? ORDER BY used_ms", "i", before);
    round->folder_count = collect(db, query, held, wanted, round->folders, round->folder_count);
}

void eviction_round_choose(struct db *db, struct eviction_round *round)
{
    struct amount wanted = everything;
    int64_t idle = wall_ms() - round->grace;
    int64_t before = round->forced ? INT64_MAX : wall_ms() - SHORTEST_GRACE_MS;
    round->folder_count = 0;
    round->removed = 0;
    /* Folders are chosen before entries are removed, because the loop may still offer an entry that
     * this round removes. */
    add_folders(db, round, idle < before ? idle + 1 : before, false, &wanted);
    if (round->folder_count == EVICTION_ROUND_SIZE) /* a long backlog would be summed each round */
        return;
    struct store_totals totals = read_totals(db, round);
    choose_entries(db, round, &totals);
    if (round->removed || round->folder_count)
        return;
    totals.in_grace = totals.retired; /* each is held, or within its grace period */
    wanted = eviction_policy_folder_excess(&totals);
    add_folders(db, round, before, false, &wanted);
    if (!db_number(db, "SELECT 1 FROM retired WHERE used_ms >= ?", "i", before))
        add_folders(db, round, before, true, &wanted);
}
