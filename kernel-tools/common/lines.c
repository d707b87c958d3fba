#include "kernel-tools/common/common.h"

#include "base/text.h"

static const char SPACE[] = " \t\r\n\f\v";
static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

bool lines_open(struct line_reader *lines, struct arena *arena, const char *path, const char *text,
                size_t size, struct error *error)
{
    *lines = (struct line_reader){arena_copy(arena, text, size), {path, 0}};
    if (!lines->rest)
        return fail_memory(error);
    if (strlen(lines->rest) != size)
        return fail(error, ERR_INVALID, "%s: has a NUL byte, so it is not UTF-8 text", path);
    if (starts_with(lines->rest, BYTE_ORDER_MARK))
        lines->rest += strlen(BYTE_ORDER_MARK);
    return true;
}

char *lines_next(struct line_reader *lines)
{
    if (!lines->rest || !*lines->rest)
        return NULL;
    lines->location.line++;
    return trim(strsep(&lines->rest, "\n"));
}

char *trim(char *text)
{
    text += strspn(text, SPACE);
    for (size_t size = strlen(text); size && strchr(SPACE, text[size - 1]);)
        text[--size] = '\0';
    return text;
}

size_t word_length(const char *text)
{
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
}

bool is_identifier(const char *text)
{
    return *text && !(*text >= '0' && *text <= '9') && !text[word_length(text)];
}
