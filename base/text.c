#include "base/text.h"

#include <limits.h>
#include <stdint.h>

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

/* The size of the UTF-8 sequence at `at`, or 0 if it is malformed. */
static size_t decode_utf8(const unsigned char *at, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = *at;
    if (*at < 0x80)
        return 1;
    if (*at < 0xc0 || *at >= 0xf8)
        return 0;
    size_t size = 2 + (*at >= 0xe0) + (*at >= 0xf0);
    *code &= 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (at[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[size] || *code > 0x10ffff || surrogate ? 0 : size;
}

static bool is_control(uint32_t code)
{
    static const uint32_t ranges[][2] = {
        {0x00, 0x1f},       {0x7f, 0x9f}, /* C0, DEL and C1 */
        {0x061c, 0x061c},                 /* the Arabic letter mark */
        {0x200b, 0x200b},                 /* the zero width space */
        {0x200e, 0x200f},                 /* direction marks */
        {0x2028, 0x202e},                 /* line separators, embeddings and overrides */
        {0x2060, 0x206f},                 /* invisible operators and isolates */
        {0xfeff, 0xfeff},                 /* the byte order mark */
        {0xfff9, 0xfffb},                 /* annotations */
        {0xe0000, 0xe007f},               /* tags */
    };
    for (size_t i = 0; i < COUNT(ranges); i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    return false;
}

void text_escape(struct buf *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        uint32_t code;
        size_t size = decode_utf8(at, &code);
        if (size && !is_control(code)) {
            buf_add(out, at, size);
            at += size;
        } else { /* the rest of a control's sequence is malformed without this byte */
            buf_printf(out, "\\x%02x", *at);
            at++;
        }
    }
}

size_t text_fit(const char *text, size_t most)
{
    size_t size = strnlen(text, most);
    while (size && (text[size] & 0xc0) == 0x80)
        size--;
    return size;
}

void text_unify_line_ends(struct buf *text)
{
    size_t kept = 0;
    for (size_t i = 0; i < text->size; i++) {
        char byte = text->data[i];
        if (byte == '\r' && i + 1 < text->size && text->data[i + 1] == '\n')
            continue;
        text->data[kept++] = (char)(byte == '\r' ? '\n' : byte);
    }
    if (kept < text->size)
        text->data[kept] = '\0';
    text->size = kept;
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
