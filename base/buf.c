#include "base/buf.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buf_reserve(struct buf *buf, size_t size)
{
    if (size > SIZE_MAX / 4)
        buf->failed = true;
    if (buf->failed)
        return NULL;
    if (buf->size + size >= buf->room) {
        size_t room = buf->size + size + 1;
        if (room < 2 * buf->room + 64)
            room = 2 * buf->room + 64;
        char *data = realloc(buf->data, room);
        if (!data) {
            buf->failed = true;
            return NULL;
        }
        buf->data = data;
        buf->room = room;
        data[buf->size] = '\0';
    }
    return buf->data + buf->size;
}

void buf_commit(struct buf *buf, size_t size)
{
    buf->size += size;
    buf->data[buf->size] = '\0';
}

void buf_add(struct buf *buf, const void *data, size_t size)
{
    char *end = buf_reserve(buf, size);
    if (end && size) {
        memcpy(end, data, size);
        buf_commit(buf, size);
    }
}

void buf_puts(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *end = buf_reserve(buf, size);
    if (!end)
        return;
    va_start(args, format);
    vsnprintf(end, size + 1, format, args);
    va_end(args);
    buf_commit(buf, size);
}

void buf_drop(struct buf *buf, size_t size)
{
    if (!size)
        return;
    buf->size -= size;
    memmove(buf->data, buf->data + size, buf->size + 1);
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}
