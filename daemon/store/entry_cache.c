#include "daemon/store/entry_cache.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

enum {
    HOT_BYTES = 16 * MIB
};

struct hot {
    struct digest key;
    struct entry_list variants;
    size_t size;
    struct hot *prev, *next;
    UT_hash_handle hh;
};

static struct hot *table, *by_age; /* the least recently used first */
static size_t total;

void entry_list_free(struct entry_list *variants)
{
    for (size_t i = 0; i < variants->count; i++)
        entry_unref(variants->entries[i]);
    free(variants->entries);
    *variants = (struct entry_list){0};
}

static struct hot *find(const struct digest *key)
{
    struct hot *hot;
    HASH_FIND(hh, table, key, DIGEST_SIZE, hot);
    return hot;
}

const struct entry_list *entry_cache_find(const struct digest *key)
{
    struct hot *hot = find(key);
    if (!hot)
        return NULL;
    DL_DELETE(by_age, hot);
    DL_APPEND(by_age, hot);
    return &hot->variants;
}

void entry_cache_remove(const struct digest *key)
{
    struct hot *hot = find(key);
    if (!hot)
        return;
    HASH_DELETE(hh, table, hot);
    DL_DELETE(by_age, hot);
    total -= hot->size;
    entry_list_free(&hot->variants);
    free(hot);
}

void entry_cache_add(const struct digest *key, struct entry_list *variants)
{
    entry_cache_remove(key);
    struct hot *hot = variants->count ? malloc(sizeof *hot) : NULL;
    if (hot) {
        *hot = (struct hot){*key, *variants, sizeof *hot};
        HASH_ADD(hh, table, key, DIGEST_SIZE, hot);
    }
    if (!hot || !hot->hh.tbl) {
        free(hot);
        entry_list_free(variants);
        return;
    }
    for (size_t i = 0; i < variants->count; i++)
        hot->size += variants->entries[i]->arena.size;
    total += hot->size;
    DL_APPEND(by_age, hot);
    while (total > HOT_BYTES && by_age != hot)
        entry_cache_remove(&by_age->key);
}

void entry_cache_clear(void)
{
    while (by_age)
        entry_cache_remove(&by_age->key);
}
