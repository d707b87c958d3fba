/* A growing run of bytes on the heap, always followed by a NUL. One thread per buffer.
 *
 * Start from `struct buf buf = {0}`. Running out of memory sets `failed` until buf_free(). */
#ifndef BASE_BUF_H
#define BASE_BUF_H

#include "base/error.h"

#include <stddef.h>

struct buf {
    char *data; /* NULL until something is added */
    size_t size, room;
    bool failed;
};

/* Room for `size` more bytes at the end, or NULL. buf_commit() then says how many were filled. */
char *buf_reserve(struct buf *buf, size_t size);
void buf_commit(struct buf *buf, size_t size);

void buf_add(struct buf *buf, const void *data, size_t size);
void buf_puts(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2);
void buf_drop(struct buf *buf, size_t size); /* removes the first `size` bytes */
const char *buf_text(const struct buf *buf); /* never NULL */
void buf_free(struct buf *buf);

#endif
