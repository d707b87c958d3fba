#include "base/text.h"

#include <limits.h>

bool ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text), tail = strlen(suffix);
    return size >= tail && !strcmp(text + size - tail, suffix);
}

bool matches_any(const char *text, const char *const *words)
{
    for (; *words; words++) {
        const char *word = *words, *at = text;
        while (*word && *word == *at)
            word++, at++;
        if (*word ? word[0] == '*' && !word[1] : !*at)
            return true;
    }
    return false;
}

void text_escape(struct buf *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* the C1 controls, in UTF-8 */
            buf_printf(out, "\\xc2\\x%02x", *++at);
        else if (*at < 0x20 || *at == 0x7f)
            buf_printf(out, "\\x%02x", *at);
        else
            buf_add(out, at, 1);
    }
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *path, const char *folder)
{
    size_t size = strlen(folder);
    if (!size || strncmp(path, folder, size))
        return NULL;
    if (!path[size] || folder[size - 1] == '/')
        return path + size;
    return path[size] == '/' ? path + size + 1 : NULL;
}

void path_tidy(char *path)
{
    char *root = path + (*path == '/'), *out = root;
    for (const char *at = root; *at;) {
        size_t size = strcspn(at, "/");
        if (size && !(size == 1 && *at == '.')) {
            if (out > root)
                *out++ = '/';
            memmove(out, at, size);
            out += size;
        }
        at += size + (at[size] == '/');
    }
    if (*out)
        *out = '\0';
}

static bool is_plain_part(const char *name, size_t size)
{
    return size && size <= NAME_MAX && !(size <= 2 && !strncmp(name, "..", size));
}

char *path_absolute(struct arena *arena, const char *folder, const char *path)
{
    char *whole = arena_printf(arena, "%s/%s", *path == '/' ? "" : folder, path);
    path_tidy(whole);
    return whole;
}

bool is_plain_name(const char *name)
{
    return !strchr(name, '/') && is_plain_part(name, strlen(name));
}

bool is_plain_path(const char *path)
{
    for (;;) {
        size_t size = strcspn(path, "/");
        if (!is_plain_part(path, size))
            return false;
        if (!path[size])
            return true;
        path += size + 1;
    }
}
