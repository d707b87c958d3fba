#include "runner/manifest/time_macros.h"

#include "toolchain/tokens.h"

#include <ctype.h>
#include <string.h>

static unsigned macro_at(const char *at, const char *end)
{
    static const struct {
        const char *name;
        unsigned macro;
    } macros[] = {
        {"__DATE__", MACRO_CLOCK}, {"__TIME__", MACRO_CLOCK}, {"__TIMESTAMP__", MACRO_MTIME}};
    for (size_t i = 0; i < sizeof macros / sizeof *macros; i++) {
        size_t size = strlen(macros[i].name), left = end - at;
        if (left >= size && !memcmp(at, macros[i].name, size) &&
            (left == size || (!isalnum((unsigned char)at[size]) && at[size] != '_')))
            return macros[i].macro;
    }
    return 0;
}

/* The last byte of the comment that starts at `at`, or `at` if none does. */
static const char *skip_comment(const char *at, const char *end)
{
    if (end - at < 2 || at[0] != '/')
        return at;
    if (at[1] == '/') {
        while (at + 1 < end && *at != '\n' && *at != '\r')
            at++;
        return at;
    }
    const char *close = at[1] == '*' ? memmem(at + 2, end - at - 2, "*/", 2) : NULL;
    return close ? close + 1 : at;
}

/* Old dialects of C have no raw strings, so a macro counts within one too. */
static unsigned macros_between(const char *at, const char *end)
{
    unsigned found = 0;
    for (; at < end; at++)
        found |= macro_at(at, end);
    return found;
}

unsigned time_macros_in(const char *text, size_t size, bool is_code)
{
    if (!size || (!memmem(text, size, "__TIME", 6) && !memmem(text, size, "__DATE__", 8)))
        return 0;
    unsigned found = 0;
    char quote = 0;
    for (const char *at = text, *end = text + size; at < end; at++) {
        /* A raw string can hold what looks like a comment. */
        const char *after_raw = *at == '"' ? tokens_skip_raw_string(text, at, end) : NULL;
        if (after_raw) {
            found |= macros_between(at, after_raw);
            at = after_raw - 1;
        } else if (*at == '_') {
            found |= macro_at(at, end);
        } else if (*at == '\\' && at + 1 < end && at[1] != '_') {
            at++;
        } else if (*at == '\n' || *at == '\r' || *at == quote) {
            quote = 0;
        } else if (!quote && (*at == '"' || *at == '\'')) {
            quote = *at;
        } else if (!quote && is_code) {
            at = skip_comment(at, end);
        }
    }
    return found;
}
