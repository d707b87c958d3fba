#include "daemon/store/hot.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

enum {
    HOT_BYTES = 16 * MIB
};

struct hot {
    struct digest key;
    struct variants variants;
    size_t size;
    struct hot *prev, *next;
    UT_hash_handle hh;
};

static struct hot *table, *by_age; /* the least recently used first */
static size_t total;

void variants_free(struct variants *variants)
{
    for (size_t i = 0; i < variants->count; i++)
        entry_unref(variants->entries[i]);
    free(variants->entries);
    *variants = (struct variants){0};
}

static struct hot *find(const struct digest *key)
{
    struct hot *hot;
    HASH_FIND(hh, table, key, DIGEST_SIZE, hot);
    return hot;
}

const struct variants *hot_find(const struct digest *key)
{
    struct hot *hot = find(key);
    if (!hot)
        return NULL;
    DL_DELETE(by_age, hot);
    DL_APPEND(by_age, hot);
    return &hot->variants;
}

void hot_forget(const struct digest *key)
{
    struct hot *hot = find(key);
    if (!hot)
        return;
    HASH_DELETE(hh, table, hot);
    DL_DELETE(by_age, hot);
    total -= hot->size;
    variants_free(&hot->variants);
    free(hot);
}

void hot_keep(const struct digest *key, struct variants *variants)
{
    hot_forget(key);
    struct hot *hot = variants->count ? malloc(sizeof *hot) : NULL;
    if (hot) {
        *hot = (struct hot){*key, *variants, sizeof *hot};
        HASH_ADD(hh, table, key, DIGEST_SIZE, hot);
    }
    if (!hot || !hot->hh.tbl) {
        free(hot);
        variants_free(variants);
        return;
    }
    for (size_t i = 0; i < variants->count; i++)
        hot->size += variants->entries[i]->arena.size;
    total += hot->size;
    DL_APPEND(by_age, hot);
    while (total > HOT_BYTES && by_age != hot)
        hot_forget(&by_age->key);
}

void hot_clear(void)
{
    while (by_age)
        hot_forget(&by_age->key);
}
