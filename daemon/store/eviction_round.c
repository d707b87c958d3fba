#include "daemon/store/eviction_round.h"

#include "base/clock.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/catalog.h"
#include "daemon/store/holds.h"

#include <stdio.h>

/* The time that a client gets to open a path, however full the store is. */
enum {
    SHORTEST_GRACE_MS = 2000
};

static const struct amount everything = {INT64_MAX, INT64_MAX};

/* Appends rows of (id, size, scope) until `*wanted` is met. Held ones only if `held`. */
static size_t collect(struct db *db, sqlite3_stmt *query, bool held, struct amount *wanted,
                      struct victim *list, size_t count)
{
    while (count < VICTIMS_AT_ONCE && amount_is_positive(*wanted) && db_row(db, query)) {
        struct victim *victim = &list[count];
        victim->id = sqlite3_column_int64(query, 0);
        bool repeated = false;
        for (size_t i = 0; i < count; i++)
            repeated |= list[i].id == victim->id;
        if (repeated || (!held && holds_contain(victim->id)))
            continue;
        victim->size = sqlite3_column_int64(query, 1);
        snprintf(victim->scope, SCOPE_SIZE, "%s", db_text(query, 2));
        wanted->bytes -= victim->size;
        wanted->entries--;
        count++;
    }
    sqlite3_reset(query);
    return count;
}

static void remove_rows(struct db *db, struct victims *victims, sqlite3_stmt *query, bool held,
                        struct amount wanted)
{
    struct victim list[VICTIMS_AT_ONCE];
    victims->removed = collect(db, query, held, &wanted, list, 0);
    for (size_t i = 0; i < victims->removed; i++)
        catalog_remove(db, list[i].id);
}

static sqlite3_stmt *oldest(struct db *db, const char *scope, int64_t pinned, int64_t before)
{
    return db_query(db,
                    "SELECT id, size, scope FROM entries WHERE scope = ? AND pinned = ?"
                    " AND used_ms < ? ORDER BY used_ms",
                    "tii", scope, pinned, before);
}

static void take_from(struct db *db, struct victims *victims, const char *scope, enum tier tier,
                      struct amount wanted)
{
    int64_t idle = wall_ms() - victims->grace;
    if (!amount_is_positive(wanted) || victims->removed)
        return;
    if (tier != TIER_IDLE)
        remove_rows(db, victims, oldest(db, scope, tier == TIER_PINNED, INT64_MAX),
                    tier >= TIER_HELD, wanted);
    else if (db_row(db, oldest(db, scope, 0, idle))) /* else the next query reads every row */
        remove_rows(db, victims,
                    db_query(db,
                             "SELECT id, size, scope FROM entries INDEXED BY entries_by_worth"
                             " WHERE scope = ? AND pinned = 0 AND used_ms < ? ORDER BY worth",
                             "ti", scope, idle),
                    false, wanted);
}

static struct amount sum(struct db *db, sqlite3_stmt *query)
{
    if (!db_row(db, query))
        return (struct amount){0};
    return (struct amount){sqlite3_column_int64(query, 0), sqlite3_column_int64(query, 1)};
}

static struct store_totals take_tally(struct db *db, const struct victims *victims)
{
    struct amount retired = sum(db, db_query(db, "SELECT bytes, folders FROM retired_usage", ""));
    struct amount due =
        sum(db, db_query(db, "SELECT sum(size), count(*) FROM retired WHERE used_ms < ?", "i",
                         wall_ms() - victims->grace));
    return (struct store_totals){
        .cap = victims->cap,
        .listed = sum(db, db_query(db, "SELECT sum(bytes), sum(entries) FROM usage", "")),
        .retired = retired,
        .lingering = {retired.bytes - due.bytes, retired.entries - due.entries},
        .min_free = victims->min_free,
        .free = (int64_t)cache_dir_free_bytes(),
    };
}

static void choose_entries(struct db *db, struct victims *victims,
                           const struct store_totals *totals)
{
    struct arena arena = {0};
    struct victim *scopes = NULL; /* the heaviest first */
    size_t count = 0;
    sqlite3_stmt *query =
        db_query(db, "SELECT scope, bytes FROM usage ORDER BY iif(?, entries, bytes) DESC", "i",
                 (int64_t)(totals->listed.entries > totals->cap.entries));
    while (db_row(db, query)) {
        struct victim scope = {.size = sqlite3_column_int64(query, 1)};
        snprintf(scope.scope, SCOPE_SIZE, "%s", db_text(query, 0));
        ARENA_PUSH(&arena, scopes, count, scope);
    }
    for (size_t i = 0; i < count && !victims->removed; i++)
        remove_rows(db, victims, oldest(db, scopes[i].scope, 0, wall_ms() - victims->max_age),
                    false, everything);
    for (enum tier tier = 0; tier < TIERS; tier++)
        for (size_t i = 0; i < count; i++)
            if (strcmp(scopes[i].scope, SCOPE_NODE))
                take_from(db, victims, scopes[i].scope, tier,
                          (struct amount){scopes[i].size - victims->user_bytes});
    for (enum tier tier = 0; tier < TIERS; tier++)
        for (size_t i = 0; i < count; i++)
            take_from(db, victims, scopes[i].scope, tier, eviction_policy_excess(totals, tier));
    db_reset(db);
    arena_free(&arena);
}

static void add_folders(struct db *db, struct victims *victims, int64_t before, bool held,
                        struct amount *wanted)
{
    sqlite3_stmt *query = db_query(
        db, "SELECT id, size, scope FROM retired WHERE used_ms < ? ORDER BY used_ms", "i", before);
    victims->folder_count =
        collect(db, query, held, wanted, victims->folders, victims->folder_count);
}

void victims_choose(struct db *db, struct victims *victims)
{
    struct amount wanted = everything;
    int64_t idle = wall_ms() - victims->grace;
    int64_t before = victims->forced ? INT64_MAX : wall_ms() - SHORTEST_GRACE_MS;
    victims->folder_count = victims->removed = 0;
    /* Folders first: those of the entries removed below may still be on offer from the loop. */
    add_folders(db, victims, idle < before ? idle + 1 : before, false, &wanted);
    if (victims->folder_count == VICTIMS_AT_ONCE) /* a long backlog would be summed each round */
        return;
    struct store_totals totals = take_tally(db, victims);
    choose_entries(db, victims, &totals);
    if (victims->removed || victims->folder_count)
        return;
    totals.lingering = totals.retired; /* all that could go has gone; some of the rest is held */
    wanted = eviction_policy_overhang(&totals);
    add_folders(db, victims, before, false, &wanted);
    if (!db_number(db, "SELECT 1 FROM retired WHERE used_ms >= ?", "i", before))
        add_folders(db, victims, before, true, &wanted);
}
