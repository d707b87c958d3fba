/* Chrome's trace event format. A trace can have millions of spans, so they are printed, and only
 * their texts go through the JSON library. */
#include "kernel-tools/trace/trace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct chrome_writer {
    struct buf *out;
    struct arena arena;
    const char **names; /* of each scope, in JSON */
    size_t *processes;  /* of each track */
    int64_t origin;
    const char *comma;
};

static const char *quoted(struct chrome_writer *writer, const char *text)
{
    json_t *value = json_escaped(text);
    char *json = json_dumps(value, JSON_ENCODE_ANY);
    const char *kept = arena_strdup(&writer->arena, json ? json : "");
    writer->arena.failed |= !json;
    free(json);
    json_decref(value);
    return kept;
}

static void open_event(struct chrome_writer *writer, char phase, const struct trace_name *track,
                       const char *name)
{
    buf_printf(writer->out, "%s\n{\"ph\":\"%c\",\"pid\":%zu,\"tid\":%zu,\"name\":%s", writer->comma,
               phase, writer->processes[track->number], track->number + 1, name);
    writer->comma = ",";
}

static void put_time(struct chrome_writer *writer, const char *key, uint64_t nanoseconds)
{
    buf_printf(writer->out, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, nanoseconds / 1000,
               nanoseconds % 1000);
}

static void put_label(struct chrome_writer *writer, const struct trace_name *track,
                      const char *what, const char *text)
{
    open_event(writer, 'M', track, what);
    buf_printf(writer->out, ",\"args\":{\"name\":%s}}", quoted(writer, text));
}

/* A group becomes a process, with the number of its first track. */
static void put_tracks(struct chrome_writer *writer, const struct scope_trace *trace)
{
    for (const struct trace_name *track = trace->tracks; track; track = track->hh.next) {
        const struct trace_name *sibling = track->hh.prev;
        while (sibling && strcmp(sibling->group, track->group))
            sibling = sibling->hh.prev;
        writer->processes[track->number] =
            sibling ? writer->processes[sibling->number] : track->number + 1;
        if (!sibling)
            put_label(writer, track, "\"process_name\"", track->group);
        put_label(writer, track, "\"thread_name\"", track->name);
    }
}

static void put_arguments(struct chrome_writer *writer, const struct scope_span *span)
{
    buf_puts(writer->out, ",\"args\":{");
    if (span->cycles >= 0)
        buf_printf(writer->out, "\"cycles\":%" PRId64, span->cycles);
    else if (span->detail)
        buf_printf(writer->out, "\"detail\":%s", quoted(writer, span->detail));
    if (span->block >= 0)
        buf_printf(writer->out, ",\"launch\":%" PRId64 ",\"block\":%" PRId64, span->launch,
                   span->block);
    buf_puts(writer->out, "}}");
}

/* Viewers drop a complete event that does not nest, so such a span becomes an asynchronous pair. */
static void put_span(struct chrome_writer *writer, const struct scope_span *span, size_t number)
{
    const char *name = writer->names[span->scope->label.number];
    uint64_t start = span->start - writer->origin;
    open_event(writer, span->overlaps ? 'b' : 'X', span->track, name);
    put_time(writer, "ts", start);
    if (!span->overlaps) {
        put_time(writer, "dur", span->duration);
        put_arguments(writer, span);
        return;
    }
    const char *identity = ",\"cat\":\"scope\",\"id2\":{\"local\":\"%#zx\"}%s";
    buf_printf(writer->out, identity, number + 1, "");
    put_arguments(writer, span);
    open_event(writer, 'e', span->track, name);
    put_time(writer, "ts", start + span->duration);
    buf_printf(writer->out, identity, number + 1, "}");
}

void chrome_format(struct buf *out, const struct scope_trace *trace)
{
    struct chrome_writer writer = {.out = out, .comma = ""};
    writer.names = arena_array(&writer.arena, HASH_COUNT(trace->scopes), sizeof *writer.names);
    writer.processes =
        arena_array(&writer.arena, HASH_COUNT(trace->tracks), sizeof *writer.processes);
    size_t count;
    const struct scope_span *spans = trace_spans(trace, &count);
    /* Microseconds since 1970 would lose their decimals in a double. */
    for (size_t i = 0; i < count; i++)
        if (!i || spans[i].start < writer.origin)
            writer.origin = spans[i].start;
    if (writer.names && writer.processes) {
        for (const struct trace_name *scope = trace->scopes; scope; scope = scope->hh.next)
            writer.names[scope->number] = quoted(&writer, scope->name);
        buf_puts(out, "{\"traceEvents\":[");
        put_tracks(&writer, trace);
        /* Backwards, so that of two spans that start together the outer one comes first. */
        for (size_t i = count; i--;)
            put_span(&writer, &spans[i], i);
        buf_printf(out,
                   "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"origin_ns\":\"%" PRId64
                   "\",\"dropped\":%" PRId64 "}}\n",
                   writer.origin, trace->dropped);
    }
    out->failed |= writer.arena.failed;
    arena_free(&writer.arena);
}
