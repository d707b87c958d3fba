#include "daemon/store/entry_cache.h"

#include <assert.h>
#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

enum {
    MOST_BYTES = 16 * MIB
};

struct cached_key {
    struct digest key;
    struct entry_list list;
    size_t size;
    struct cached_key *prev, *next;
    UT_hash_handle hh;
};

static struct cached_key *table, *by_age; /* the least recently used first */
static size_t total;

void entry_list_free(struct entry_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        entry_unref(list->entries[i]);
    free(list->entries);
    *list = (struct entry_list){0};
}

static struct cached_key *find(const struct digest *key)
{
    struct cached_key *cached;
    HASH_FIND(hh, table, key, DIGEST_SIZE, cached);
    return cached;
}

const struct entry_list *entry_cache_find(const struct digest *key)
{
    struct cached_key *cached = find(key);
    if (!cached)
        return NULL;
    DL_DELETE(by_age, cached);
    DL_APPEND(by_age, cached);
    return &cached->list;
}

void entry_cache_remove(const struct digest *key)
{
    struct cached_key *cached = find(key);
    if (!cached)
        return;
    HASH_DELETE(hh, table, cached);
    DL_DELETE(by_age, cached);
    assert(total >= cached->size);
    total -= cached->size;
    entry_list_free(&cached->list);
    free(cached);
}

void entry_cache_add(const struct digest *key, struct entry_list *list)
{
    entry_cache_remove(key);
    struct cached_key *cached = list->count ? malloc(sizeof *cached) : NULL;
    if (cached) {
        *cached = (struct cached_key){.key = *key, .list = *list, .size = sizeof *cached};
        HASH_ADD(hh, table, key, DIGEST_SIZE, cached);
    }
    if (!cached || !cached->hh.tbl) {
        free(cached);
        entry_list_free(list);
        return;
    }
    for (size_t i = 0; i < list->count; i++)
        cached->size += list->entries[i]->arena.size;
    total += cached->size;
    DL_APPEND(by_age, cached);
    while (total > MOST_BYTES && by_age != cached)
        entry_cache_remove(&by_age->key);
}

void entry_cache_clear(void)
{
    while (by_age)
        entry_cache_remove(&by_age->key);
}
