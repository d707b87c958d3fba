#include "daemon/core/config_file.h"

#include "base/text.h"

#include <ini.h>
#include <limits.h>

struct config_parser {
    struct settings *target;
    const char *at, *end;
    int line;
    int set_on[SETTING_COUNT];
    bool failed;
    struct error *error;
};

static void fail_at_line(struct config_parser *parser)
{
    error_prefix(parser->error, "line %d", parser->line);
    parser->failed = true;
}

/* Feeds inih a line without its indent, which inih would take for a continuation. */
static char *next_line(char *line, int room, void *data)
{
    struct config_parser *parser = data;
    if (parser->failed || parser->at >= parser->end)
        return NULL;
    parser->line++;
    while (parser->end - parser->at > 1 && (*parser->at == ' ' || *parser->at == '\t'))
        parser->at++;
    const char *start = parser->at, *newline = memchr(start, '\n', parser->end - start);
    parser->at = newline ? newline + 1 : parser->end;
    size_t size = (newline ? newline : parser->end) - start;
    if (size && (*start == '#' || *start == ';'))
        size = 0;
    if (memchr(start, 0, size)) {
        error_set(parser->error, ERR_INVALID, "this is not UTF-8 text; save the file as UTF-8");
    } else if (size + 2 > (size_t)room) {
        error_set(parser->error, ERR_INVALID, "a line has at most %d characters", room - 2);
    } else {
        memcpy(line, start, size);
        memcpy(line + size, "\n", 2);
        return line;
    }
    fail_at_line(parser);
    return NULL;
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

static int on_setting(void *data, const char *section, const char *name, const char *value)
{
    (void)section; /* headings only tidy the file */
    if (!apply_line(data, name, value))
        fail_at_line(data);
    return true;
}

bool config_file_parse(struct settings *target, const char *text, size_t size, struct error *error)
{
    struct config_parser parser = {
        .target = target, .at = text, .end = text + size, .error = error};
    ini_allow_inline_comments = false;
    ini_max_line = 2 * PATH_MAX;
    int bad_line = ini_parse_stream(next_line, &parser, on_setting, &parser);
    if (bad_line < 0)
        return fail_memory(error);
    if (bad_line)
        return fail(error, ERR_INVALID, "line %d: this is not of the form 'name = value'",
                    bad_line);
    return !parser.failed;
}
