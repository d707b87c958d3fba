/* The scopes, tracks and spans of a trace. */
#include "kernel-tools/trace/trace.h"

#include <string.h>

/* Finds the entry, or adds one of `size` bytes. Its key is "GROUP\0NAME". */
static void *intern(struct scope_trace *trace, struct trace_name **table, size_t size,
                    const char *group, const char *name)
{
    struct buf key = {0};
    struct trace_name *label = NULL;
    buf_add(&key, group, strlen(group) + 1);
    buf_puts(&key, name);
    if (!key.failed)
        HASH_FIND(hh, *table, key.data, key.size, label);
    char *kept = label || key.failed ? NULL : arena_copy(&trace->arena, key.data, key.size);
    if (kept && (label = arena_alloc(&trace->arena, size))) {
        *label = (struct trace_name){kept, kept + strlen(group) + 1, HASH_COUNT(*table)};
        HASH_ADD_KEYPTR(hh, *table, kept, key.size, label);
    }
    buf_free(&key);
    trace->arena.failed |= !label || !label->hh.tbl;
    return trace->arena.failed ? NULL : label;
}

struct scope *trace_scope(struct scope_trace *trace, const char *source, const char *name)
{
    return intern(trace, &trace->scopes, sizeof(struct scope), source, name);
}

const struct trace_name *trace_track(struct scope_trace *trace, const char *group, const char *name)
{
    return intern(trace, &trace->tracks, sizeof(struct trace_name), group, name);
}

void trace_add(struct scope_trace *trace, const struct scope_span *span)
{
    if (!span->scope || !span->track)
        return;
    buf_add(&trace->spans, span, sizeof *span);
    span->scope->spans++;
}

struct scope_span *trace_spans(const struct scope_trace *trace, size_t *count)
{
    *count = trace->spans.size / sizeof(struct scope_span);
    return (struct scope_span *)trace->spans.data;
}

void trace_free(struct scope_trace *trace)
{
    HASH_CLEAR(hh, trace->scopes);
    HASH_CLEAR(hh, trace->tracks);
    buf_free(&trace->spans);
    arena_free(&trace->arena);
}
