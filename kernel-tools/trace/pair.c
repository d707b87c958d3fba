/* Pairs each exit with the latest open enter of its name. Scopes may nest, recurse and overlap. */
#include "kernel-tools/trace/trace.h"

#include <stdlib.h>
#include <string.h>

struct open_scope {
    struct scope *scope; /* NULL once it has ended below the top */
    const struct scope_record *enter;
    size_t earlier; /* the scope's `latest_open` before this one */
};

struct pairing {
    struct scope_trace *trace;
    const struct trace_name *track;
    bool on_gpu;
    struct open_scope *stack;
    size_t depth;
};

static int64_t since(int64_t start, int64_t end)
{
    return end > start ? end - start : 0;
}

static void close_scope(struct pairing *pairing, struct scope *scope,
                        const struct scope_record *exit)
{
    if (!scope->latest_open || scope->latest_open > pairing->depth) {
        scope->never_entered++;
        return;
    }
    struct open_scope *open = &pairing->stack[scope->latest_open - 1];
    trace_add(pairing->trace, &(struct scope_span){
                                  .scope = scope,
                                  .track = pairing->track,
                                  .start = open->enter->time,
                                  .duration = since(open->enter->time, exit->time),
                                  .cycles = since(open->enter->cycles, exit->cycles),
                                  .launch = pairing->on_gpu ? exit->launch : -1,
                                  .block = pairing->on_gpu ? exit->block : -1,
                                  .overlaps = scope->latest_open < pairing->depth,
                              });
    scope->latest_open = open->earlier;
    open->scope = NULL;
    while (pairing->depth && !pairing->stack[pairing->depth - 1].scope)
        pairing->depth--;
}

/* The thread or warp records no more. With `cut`, that is because its buffer was full. */
static void drop_open_scopes(struct pairing *pairing, bool cut)
{
    while (pairing->depth) {
        struct scope *scope = pairing->stack[--pairing->depth].scope;
        if (scope) {
            scope->latest_open = 0;
            ++*(cut ? &pairing->trace->cut : &scope->never_exited);
        }
    }
}

void trace_pair(struct scope_trace *trace, const struct recording *recording)
{
    if (__builtin_add_overflow(trace->dropped, recording->dropped, &trace->dropped))
        trace->dropped = INT64_MAX;
    if (!recording->count)
        return;
    const char *group = arena_printf(&trace->arena, "%s %s", recording->process, recording->source);
    struct pairing pairing = {trace, trace_track(trace, group, recording->label),
                              !strcmp(recording->source, "gpu"),
                              calloc(recording->count, sizeof *pairing.stack)};
    trace->arena.failed |= !pairing.stack;
    for (size_t i = 0; pairing.stack && i < recording->count; i++) {
        const struct scope_record *record = &recording->records[i];
        struct scope *scope = trace_scope(trace, recording->source, record->name);
        if (!scope)
            break;
        if (i && (record->launch != record[-1].launch || record->block != record[-1].block))
            drop_open_scopes(&pairing, false);
        if (record->leaving) {
            close_scope(&pairing, scope, record);
        } else {
            pairing.stack[pairing.depth++] = (struct open_scope){scope, record, scope->latest_open};
            scope->latest_open = pairing.depth;
        }
    }
    drop_open_scopes(&pairing, recording->dropped);
    free(pairing.stack);
}
