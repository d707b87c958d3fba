/* INI libraries do not serve here: inih, as its authors build it, cuts lines at 200 bytes. */
#include "daemon/core/config_file.h"

#include "base/text.h"

#include <ctype.h>
#include <limits.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    LONGEST_LINE = 2 * PATH_MAX - 2
};

struct config_parser {
    struct settings *target;
    int line;
    int set_on[SETTING_COUNT];
    struct error *error;
};

static char *trim(char *text)
{
    size_t size = strlen(text);
    while (size && isspace((unsigned char)text[size - 1]))
        text[--size] = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* Drops a pair of quotes, or else a trailing comment. */
static char *bare_value(struct arena *arena, const char *value)
{
    const char *close = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (close && strchr("#;", close[1 + strspn(close + 1, " \t")]))
        return arena_strndup(arena, value + 1, close - value - 1);
    size_t size = 0;
    while (value[size] && !(strchr("#;", value[size]) && (!size || strchr(" \t", value[size - 1]))))
        size++;
    while (size && strchr(" \t", value[size - 1]))
        size--;
    return arena_strndup(arena, value, size);
}

static bool apply_line(struct config_parser *parser, const char *name, const char *value)
{
    const struct setting *setting = setting_find(name, parser->error);
    if (!setting)
        return false;
    int *set_on = &parser->set_on[setting - setting_table];
    if (*set_on)
        return fail(parser->error, ERR_INVALID, "%s was set on line %d already", setting->name,
                    *set_on);
    *set_on = parser->line;
    return setting_apply(parser->target, setting, bare_value(&parser->target->arena, value),
                         parser->error);
}

static bool parse_line(struct config_parser *parser, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    size_t size = end - start;
    if (!size || *start == '#' || *start == ';')
        return true;
    if (memchr(start, 0, size))
        return fail(parser->error, ERR_INVALID, "this is not UTF-8 text; save the file as UTF-8");
    if (size > LONGEST_LINE)
        return fail(parser->error, ERR_INVALID, "a line has at most %d characters", LONGEST_LINE);
    if (*start == '[' && memchr(start, ']', size)) /* headings only tidy the file */
        return true;

    char line[LONGEST_LINE + 1];
    memcpy(line, start, size);
    line[size] = '\0';
    char *separator = strpbrk(line, "=:");
    if (!separator)
        return fail(parser->error, ERR_INVALID, "this is not of the form 'name = value'");
    *separator = '\0';
    return apply_line(parser, trim(line), trim(separator + 1));
}

bool config_file_parse(struct settings *target, const char *text, size_t size, struct error *error)
{
    struct config_parser parser = {.target = target, .error = error};
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t at = size >= mark && !memcmp(text, BYTE_ORDER_MARK, mark) ? mark : 0;
    while (at < size) {
        const char *newline = memchr(text + at, '\n', size - at);
        const char *end = newline ? newline : text + size;
        parser.line++;
        if (!parse_line(&parser, text + at, end))
            return fail_within(error, "line %d", parser.line);
        at = end - text + 1;
    }
    return true;
}
