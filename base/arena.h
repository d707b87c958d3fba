/* Memory that is freed all at once, and strings and lists that live in it. One thread per arena.
 *
 * Start from `struct arena arena = {0}`. Running out of memory sets `failed`, which stays set: the
 * string functions then give "" and lists stop growing, so one check before use is enough. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/error.h"

#include <stddef.h>

struct arena {
    struct arena_block *blocks;
    size_t size;  /* bytes taken from the heap */
    size_t limit; /* of `size`; 0 for none */
    bool failed;
};

void *arena_alloc(struct arena *arena, size_t size);                  /* zeroed, or NULL */
void *arena_array(struct arena *arena, size_t count, size_t size);    /* zeroed, or NULL */
void *arena_raw(struct arena *arena, size_t size);                    /* not zeroed, or NULL */
void *arena_copy(struct arena *arena, const void *data, size_t size); /* NUL added, or NULL */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t size);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_free(struct arena *arena);

/* Returns an array with room for item number `count`: `items`, a larger copy, or NULL. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size);

/* Appends to an array that only this macro has grown, such as a repeated field of a message. */
#define ARENA_PUSH(arena, items, count, value)                           \
    do {                                                                 \
        void *grown_ = arena_grow(arena, items, count, sizeof *(items)); \
        if (grown_) {                                                    \
            (items) = (__typeof__(items))grown_;                         \
            (items)[count] = (value);                                    \
            (count)++;                                                   \
        }                                                                \
    } while (0)

/* A list of strings. Once it has an item, a NULL follows the last, as execve() wants. */
struct strings {
    char **items;
    size_t count;
};

void strings_add(struct arena *arena, struct strings *list, const char *text); /* copies */
struct strings strings_split(struct arena *arena, const char *text, char separator);
char *strings_join(struct arena *arena, char *const *items, size_t count, const char *separator);
bool strings_contain(char *const *items, size_t count, const char *text);

#endif
