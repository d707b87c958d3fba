/* Reads what <kerncache/scopes/save.h> writes. Lines of other kinds are for later releases.
 *
 *     kerncache-trace 1
 *     process PID NAME
 *     track SOURCE DROPPED LABEL
 *     + CYCLES NANOSECONDS LAUNCH BLOCK NAME      an enter; '-' is an exit
 *     end */
#include "kernel-tools/trace/trace.h"

#include "base/text.h"

struct recording_parser {
    struct arena *arena;
    struct recordings *out;
    const char *process;
};

static bool take_number(char **rest, int64_t *number)
{
    const char *word = strsep(rest, " ");
    *number = 0;
    for (const char *at = word; at && *at; at++)
        if (*at < '0' || *at > '9' || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *at - '0', number))
            return false;
    return word && *word;
}

static bool parse_record(struct recording_parser *parser, bool leaving, char *rest)
{
    struct scope_record record = {leaving};
    if (!parser->out->count || !take_number(&rest, &record.cycles) ||
        !take_number(&rest, &record.time) || !take_number(&rest, &record.launch) ||
        !take_number(&rest, &record.block))
        return false;
    record.name = rest ? rest : "";
    struct recording *recording = &parser->out->items[parser->out->count - 1];
    ARENA_PUSH(parser->arena, recording->records, recording->count, record);
    return true;
}

static bool parse_track(struct recording_parser *parser, char *rest)
{
    struct recording recording = {parser->process, strsep(&rest, " ")};
    if (!parser->process || !take_number(&rest, &recording.dropped) || !rest)
        return false;
    recording.label = rest;
    ARENA_PUSH(parser->arena, parser->out->items, parser->out->count, recording);
    return true;
}

static bool parse_process(struct recording_parser *parser, char *rest)
{
    int64_t id;
    if (!take_number(&rest, &id))
        return false;
    parser->process = arena_printf(parser->arena, "%s[%lld]", rest ? rest : "", (long long)id);
    return true;
}

static bool parse_line(struct recording_parser *parser, char *rest)
{
    const char *kind = strsep(&rest, " ");
    if (!strcmp(kind, "+") || !strcmp(kind, "-"))
        return parse_record(parser, *kind == '-', rest);
    if (!strcmp(kind, "track"))
        return parse_track(parser, rest);
    return strcmp(kind, "process") || parse_process(parser, rest);
}

bool recordings_parse(struct arena *arena, const char *path, const char *text, size_t size,
                      struct recordings *recordings, struct error *error)
{
    struct recording_parser parser = {arena, recordings};
    struct line_reader lines;
    if (!lines_open(&lines, arena, path, text, size, error))
        return false;
    char *line = lines_next(&lines);
    if (!line || !starts_with(line, "kerncache-trace "))
        return fail(error, ERR_INVALID, "%s: not a .kctrace file, as profiling scopes write them",
                    path);
    if (strcmp(line, "kerncache-trace 1"))
        return fail(error, ERR_INVALID, "%s: '%s' is a format of a later release", path, line);
    bool ended = false, ok = true;
    while (ok && (line = lines_next(&lines))) {
        ended = *line ? !strcmp(line, "end") : ended;
        ok = parse_line(&parser, line);
    }
    if (arena->failed)
        return fail_memory(error);
    if (!ok && lines.rest)
        return fail(error, ERR_INVALID, "%s:%zu: malformed or misplaced '%s' line", path,
                    lines.location.line, line);
    if (!ended)
        return fail(error, ERR_INVALID, "%s:%zu: the file is cut short: 'end' is missing", path,
                    lines.location.line);
    return true;
}
