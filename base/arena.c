#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BLOCK = 2048,
    LARGEST_BLOCK = 64 * 1024
};

struct arena_block {
    struct arena_block *next;
    size_t used, room;
    alignas(max_align_t) char data[];
};

static struct arena_block *add_block(struct arena *arena, size_t size)
{
    size_t usual = arena->size < FIRST_BLOCK ? FIRST_BLOCK : arena->size;
    if (usual > LARGEST_BLOCK)
        usual = LARGEST_BLOCK;
    size_t room = size > usual ? size : usual;
    if (arena->limit && arena->size + room > arena->limit)
        return NULL;
    struct arena_block *block = malloc(sizeof *block + room);
    if (!block)
        return NULL;
    /* A block made for one large object goes second, so that the first keeps filling. */
    struct arena_block **at = arena->blocks && size > usual ? &arena->blocks->next : &arena->blocks;
    *block = (struct arena_block){.next = *at, .room = room};
    *at = block;
    arena->size += room;
    return block;
}

void *arena_raw(struct arena *arena, size_t size)
{
    struct arena_block *block = NULL;
    if (size < SIZE_MAX / 2) {
        size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
        block = arena->blocks;
        if (!block || block->room - block->used < size)
            block = add_block(arena, size);
    }
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->used += size;
    return block->data + block->used - size;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    void *memory = arena_raw(arena, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    size_t total;
    return arena_alloc(arena, __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    char *copy = arena_raw(arena, size + 1);
    if (!copy)
        return NULL;
    if (size)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

static char *or_empty(char *text)
{
    static char empty[1];
    return text ? text : empty;
}

char *arena_strndup(struct arena *arena, const char *text, size_t size)
{
    return or_empty(arena_copy(arena, text, size ? strnlen(text, size) : 0));
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return or_empty(arena_copy(arena, text, strlen(text)));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = arena_raw(arena, size);
    if (text) {
        va_start(args, format);
        vsnprintf(text, size, format, args);
        va_end(args);
    }
    return or_empty(text);
}

void arena_free(struct arena *arena)
{
    struct arena_block *block = arena->blocks;
    *arena = (struct arena){.limit = arena->limit};
    while (block) {
        struct arena_block *next = block->next;
        free(block);
        block = next;
    }
}

/* The room is implied by the count: a power of two, and one more zeroed item to end the list. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
    if (count && (count < 8 || (count & (count - 1))))
        return items;
    void *grown = arena_array(arena, (count ? 2 * count : 8) + 1, size);
    return grown && count ? memcpy(grown, items, count * size) : grown;
}

void strings_add(struct arena *arena, struct strings *list, const char *text)
{
    ARENA_PUSH(arena, list->items, list->count, arena_strdup(arena, text));
}

struct strings strings_split(struct arena *arena, const char *text, char separator)
{
    struct strings list = {0};
    for (;;) {
        const char *end = strchrnul(text, separator);
        ARENA_PUSH(arena, list.items, list.count, arena_strndup(arena, text, end - text));
        if (!*end)
            return list;
        text = end + 1;
    }
}

char *strings_join(struct arena *arena, char *const *items, size_t count, const char *separator)
{
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(items[i]) + strlen(separator);
    char *text = arena_alloc(arena, size);
    char *end = text;
    for (size_t i = 0; text && i < count; i++)
        end = stpcpy(i ? stpcpy(end, separator) : end, items[i]);
    return or_empty(text);
}

bool strings_contain(char *const *items, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (!strcmp(items[i], text))
            return true;
    return false;
}
