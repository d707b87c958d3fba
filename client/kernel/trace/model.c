/* The scopes, tracks and spans of a trace. */
#include "client/kernel/trace/trace.h"

#include <string.h>

/* Two strings as one key: "FIRST\0SECOND". */
static void make_key(struct buf *key, const char *first, const char *second)
{
    buf_add(key, first, strlen(first) + 1);
    buf_puts(key, second);
}

struct scope *trace_scope(struct trace *trace, const char *source, const char *name)
{
    struct buf key = {0};
    struct scope *scope = NULL;
    make_key(&key, source, name);
    if (!key.failed)
        HASH_FIND(hh, trace->scopes, key.data, key.size, scope);
    char *kept = scope || key.failed ? NULL : arena_copy(&trace->arena, key.data, key.size);
    if (kept && (scope = arena_alloc(&trace->arena, sizeof *scope))) {
        *scope = (struct scope){kept, kept + strlen(source) + 1, HASH_COUNT(trace->scopes)};
        HASH_ADD_KEYPTR(hh, trace->scopes, kept, key.size, scope);
    }
    buf_free(&key);
    trace->arena.failed |= !scope || !scope->hh.tbl;
    return trace->arena.failed ? NULL : scope;
}

const struct track *trace_track(struct trace *trace, const char *group, const char *label)
{
    struct buf key = {0};
    struct track *track = NULL;
    make_key(&key, group, label);
    if (!key.failed)
        HASH_FIND(hh, trace->tracks, key.data, key.size, track);
    char *kept = track || key.failed ? NULL : arena_copy(&trace->arena, key.data, key.size);
    if (kept && (track = arena_alloc(&trace->arena, sizeof *track))) {
        *track = (struct track){kept, kept + strlen(group) + 1, HASH_COUNT(trace->tracks)};
        HASH_ADD_KEYPTR(hh, trace->tracks, kept, key.size, track);
    }
    buf_free(&key);
    trace->arena.failed |= !track || !track->hh.tbl;
    return trace->arena.failed ? NULL : track;
}

void trace_add(struct trace *trace, const struct span *span)
{
    if (!span->scope || !span->track)
        return;
    buf_add(&trace->spans, span, sizeof *span);
    span->scope->spans++;
}

struct span *trace_spans(const struct trace *trace, size_t *count)
{
    *count = trace->spans.size / sizeof(struct span);
    return (struct span *)trace->spans.data;
}

void trace_free(struct trace *trace)
{
    HASH_CLEAR(hh, trace->scopes);
    HASH_CLEAR(hh, trace->tracks);
    buf_free(&trace->spans);
    arena_free(&trace->arena);
}
