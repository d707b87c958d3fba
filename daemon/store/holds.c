#include "daemon/store/holds.h"

#include "base/clock.h"

#include "daemon/store/db.h"
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <uthash.h>

struct entry_use {
    uint64_t id;
    int64_t used_ms, hits;
    uint64_t user; /* not 0 for a row of the table `users` */
};

/* A hold stays in `table` after its last release, until holds_take_changes() takes its use. */
struct hold {
    struct entry_use use;
    size_t count;
    bool unsaved;
    UT_hash_handle hh;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct hold *table;
static size_t unsaved;
static struct buf user_uses; /* of struct entry_use; only the loop touches it */

static struct hold *lock_and_find(uint64_t id)
{
    struct hold *hold;
    pthread_mutex_lock(&mutex);
    HASH_FIND(hh, table, &id, sizeof id, hold);
    return hold;
}

static void note_use(struct hold *hold)
{
    hold->use.used_ms = wall_ms();
    unsaved += !hold->unsaved;
    hold->unsaved = true;
}

/* Under `mutex`. NULL if memory ran out. */
static struct hold *add_hold(uint64_t id)
{
    struct hold *hold = calloc(1, sizeof *hold);
    if (!hold)
        return NULL;
    hold->use.id = id;
    HASH_ADD(hh, table, use.id, sizeof id, hold);
    if (!hold->hh.tbl) {
        free(hold);
        return NULL;
    }
    return hold;
}

bool holds_take(uint64_t id)
{
    struct hold *hold = lock_and_find(id);
    if (!hold)
        hold = add_hold(id);
    if (hold)
        hold->count++;
    pthread_mutex_unlock(&mutex);
    return hold;
}

void holds_release(uint64_t id, bool used)
{
    struct hold *hold = lock_and_find(id);
    assert(hold && hold->count > 0);
    if (used)
        note_use(hold);
    hold->count--;
    if (!hold->count && !hold->unsaved) {
        HASH_DELETE(hh, table, hold);
        free(hold);
    }
    pthread_mutex_unlock(&mutex);
}

void holds_count_hit(uint64_t id)
{
    struct hold *hold = lock_and_find(id);
    assert(hold && hold->count > 0);
    note_use(hold);
    hold->use.hits++;
    pthread_mutex_unlock(&mutex);
}

void holds_note_user(uint64_t id, uint64_t user)
{
    struct entry_use use = {.id = id, .used_ms = wall_ms(), .user = user};
    buf_add(&user_uses, &use, sizeof use);
}

bool holds_contain(uint64_t id)
{
    struct hold *hold = lock_and_find(id);
    pthread_mutex_unlock(&mutex);
    return hold; /* an unsaved use counts: the index does not know of its grace period yet */
}

void holds_take_changes(struct buf *changes)
{
    if (user_uses.size)
        buf_add(changes, user_uses.data, user_uses.size);
    buf_free(&user_uses);
    pthread_mutex_lock(&mutex);
    for (struct hold *hold = table, *next; unsaved && hold && table; hold = next) {
        next = hold->hh.next;
        if (!hold->unsaved)
            continue;
        buf_add(changes, &hold->use, sizeof hold->use);
        hold->use.hits = 0;
        hold->unsaved = false;
        unsaved--;
        if (!hold->count) {
            HASH_DELETE(hh, table, hold);
            free(hold);
        }
    }
    pthread_mutex_unlock(&mutex);
}

void holds_save(struct db *db, const struct buf *changes)
{
    const struct entry_use *use = (const struct entry_use *)changes->data;
    for (size_t i = 0; i < changes->size / sizeof *use; i++) {
        if (use[i].user) {
            db_run(db, "INSERT OR REPLACE INTO users SELECT id, ?2, ?3 FROM entries WHERE id = ?1",
                   "iii", use[i].id, use[i].user, use[i].used_ms);
            continue;
        }
        db_run(db,
               "UPDATE entries SET worth = worth + ?2 - used_ms, used_ms = ?2, hits = hits + ?3"
               " WHERE id = ?1",
               "iii", use[i].id, use[i].used_ms, use[i].hits);
        db_run(db, "UPDATE retired SET used_ms = ?2 WHERE id = ?1", "ii", use[i].id,
               use[i].used_ms);
    }
}
