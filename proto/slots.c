#include "proto/slots.h"

#include "base/text.h"

#include <limits.h>
#include <stdlib.h>

const char *slot_value(struct slots *slots, size_t slot, bool real)
{
    if (slot >= slots->count)
        return "";
    if (!real || !*slots->values[slot])
        return slots->values[slot];
    if (!slots->reals)
        slots->reals = arena_array(slots->arena, slots->count, sizeof(char *));
    if (!slots->reals)
        return "";
    if (!slots->reals[slot]) {
        char path[PATH_MAX];
        slots->reals[slot] = realpath(slots->values[slot], path) ? arena_strdup(slots->arena, path)
                                                                 : slots->values[slot];
    }
    return slots->reals[slot];
}

const char *slot_resolution(struct slots *slots, size_t slot)
{
    const char *given = slot_value(slots, slot, false), *real = slot_value(slots, slot, true);
    if (!strcmp(given, real))
        return "none";
    return arena_printf(slots->arena, "%+d", (int)strlen(real) - (int)strlen(given));
}

void template_quote(struct buf *out, const char *text, size_t size)
{
    while (size) {
        const char *dollar = memchr(text, '$', size);
        if (!dollar)
            break;
        size_t part = dollar + 1 - text;
        buf_add(out, text, part);
        buf_add(out, "$", 1);
        text += part;
        size -= part;
    }
    buf_add(out, text, size);
}

void template_slot(struct buf *out, size_t slot, bool real)
{
    buf_printf(out, "${%s%zu}", real ? "r" : "", slot);
}

/* Reads "{N}" or "{rN}", and returns what follows it, or NULL. */
static const char *read_slot(const char *at, const char *end, size_t *slot, bool *real)
{
    if (at == end || *at != '{')
        return NULL;
    at++;
    *real = at < end && *at == 'r';
    at += *real;
    for (*slot = 0; at < end && *at >= '0' && *at <= '9' && *slot < INT_MAX; at++)
        *slot = *slot * 10 + (*at - '0');
    return at < end && *at == '}' ? at + 1 : NULL;
}

bool template_expand_to(struct buf *out, struct slots *slots, const char *template, size_t size,
                        void (*quote)(struct buf *out, const char *value))
{
    const char *at = template, *end = template + size;
    while (at < end) {
        const char *dollar = memchr(at, '$', end - at);
        if (!dollar)
            break;
        buf_add(out, at, dollar - at);
        if (dollar + 1 < end && dollar[1] == '$') {
            buf_add(out, "$", 1);
            at = dollar + 2;
            continue;
        }
        size_t slot;
        bool real;
        at = read_slot(dollar + 1, end, &slot, &real);
        if (!at)
            return false;
        const char *value = slot_value(slots, slot, real);
        if (!*value)
            return false;
        (quote ? quote : buf_puts)(out, value);
    }
    buf_add(out, at, end - at);
    return !out->failed;
}

char *template_expand(struct slots *slots, const char *template)
{
    struct buf text = {0};
    char *result = template_expand_to(&text, slots, template, strlen(template), NULL)
                       ? arena_copy(slots->arena, text.data, text.size)
                       : NULL;
    slots->arena->failed |= text.failed;
    buf_free(&text);
    return result;
}

void quote_for_make(struct buf *out, const char *path)
{
    for (; *path; path++) {
        if (*path == ' ' || *path == '\t' || *path == '#')
            buf_add(out, "\\", 1);
        else if (*path == '$')
            buf_add(out, "$", 1);
        buf_add(out, path, 1);
    }
}

bool is_system_path(const char *path)
{
    static const char *const trees[] = {"/usr",  "/lib", "/lib32", "/lib64", "/libx32", "/bin",
                                        "/sbin", "/etc", "/proc",  "/sys",   "/dev"};
    if (!strcmp(path, "/"))
        return true;
    if (path_below(path, "/usr/src") || path_below(path, "/dev/shm") ||
        strstr(path, "/site-packages/") || strstr(path, "/dist-packages/"))
        return false;
    for (size_t i = 0; i < COUNT(trees); i++)
        if (path_below(path, trees[i]))
            return true;
    return false;
}

bool is_toolkit_path(const char *path)
{
    return path_below(path, "/usr/local/cuda") || starts_with(path, "/usr/local/cuda-");
}
