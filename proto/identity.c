#include "proto/identity.h"

#include "proto/slots.h"

#include <stdlib.h>

enum identity_kind {
    BY_FOLDER,
    BY_INODE, /* how clang compares headers */
    BY_MTIME  /* how gcc compares headers of equal content */
};

/* Two paths are the same if all before `name` is equal. */
struct identity {
    uint64_t kind, group, device, number;
    struct fingerprint name; /* of the row's slot and path */
    bool working_folder;
};

#define CLASS_SIZE offsetof(struct identity, name)

void identities_add(struct identities *set, const struct row *row, const struct file_info *info)
{
    struct identity item = {.kind = row->kind == ROW_TWIN ? BY_INODE : BY_FOLDER,
                            .group = row->kind == ROW_TWIN ? strtoull(row->value, NULL, 10) : 0,
                            .device = info->device,
                            .number = info->inode,
                            .name = fingerprint_of(row->path, strlen(row->path)),
                            .working_folder = row->slot == SLOT_CWD && !*row->path};
    item.name.bytes[0] ^= (uint8_t)row->slot;
    item.name.bytes[1] ^= (uint8_t)(row->slot >> 8);
    ARENA_PUSH(set->arena, set->items, set->count, item);
    if (row->kind != ROW_TWIN)
        return;
    item.kind = BY_MTIME;
    item.device = 0;
    item.number = info->mtime_s;
    ARENA_PUSH(set->arena, set->items, set->count, item);
}

static int by_class_and_name(const void *a, const void *b)
{
    return memcmp(a, b, CLASS_SIZE + FINGERPRINT_SIZE);
}

char *identities_sum(struct identities *set, const char *which)
{
    bool headers = !strcmp(which, IDENTITY_HEADERS);
    bool without_cwd = !strcmp(which, IDENTITY_OTHER_FOLDERS);
    if (set->count)
        qsort(set->items, set->count, sizeof *set->items, by_class_and_name);
    /* Each member of a class is paired with the one before it. Classes come in an order that
     * differs between callers, so the pairs are combined by XOR. */
    struct fingerprint sum = {0};
    const struct identity *previous = NULL;
    for (size_t i = 0; i < set->count; i++) {
        const struct identity *item = &set->items[i];
        if (headers == (item->kind == BY_FOLDER) || (without_cwd && item->working_folder))
            continue;
        if (previous && !memcmp(previous, item, CLASS_SIZE) && by_class_and_name(previous, item)) {
            struct fingerprint parts[] = {previous->name, item->name, {{(uint8_t)item->kind}}};
            struct fingerprint pair = fingerprint_of(parts, sizeof parts);
            for (size_t j = 0; j < FINGERPRINT_SIZE; j++)
                sum.bytes[j] ^= pair.bytes[j];
        }
        previous = item;
    }
    return arena_strdup(set->arena, hex(&sum, sizeof sum).text);
}
