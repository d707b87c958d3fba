/* A trace's stages: parse a file into records, pair those into spans, and report the spans.
 * None does I/O. One thread per trace. */
#ifndef KERNEL_TOOLS_TRACE_TRACE_H
#define KERNEL_TOOLS_TRACE_TRACE_H

#include "kernel-tools/common/common.h"

#include <stdint.h>
#include <uthash.h>

struct scope_record {
    bool leaving;
    int64_t cycles, time;
    int64_t launch, block; /* which warp it is, of those that used this place on a GPU */
    const char *name;
};

/* What one thread, or one of a GPU's places for a warp, recorded. */
struct recording {
    const char *process, *source, *label;
    int64_t dropped;
    struct scope_record *records;
    size_t count;
};

struct recordings {
    struct recording *items;
    size_t count;
};

/* An entry in a table of things that have a group and a name, numbered as they appear. */
struct trace_name {
    const char *group, *name;
    size_t number;
    UT_hash_handle hh;
};

struct scope {
    struct trace_name label; /* its group is its source: "cpu", "gpu", or one that a caller named */
    size_t spans, never_exited, never_entered;
    size_t latest_open; /* while pairing: its place in the stack, from 1 */
};

struct scope_span {
    struct scope *scope;
    const struct trace_name *track; /* its row in the timeline */
    const char *detail;             /* or NULL */
    int64_t start, duration;
    int64_t cycles, launch, block; /* -1 where there is none */
    bool overlaps;                 /* it may not nest within its track */
};

struct scope_trace {
    struct arena arena;
    struct trace_name *scopes; /* each is the start of a struct scope */
    struct trace_name *tracks;
    struct buf spans; /* of struct scope_span */
    int64_t dropped;
    size_t cut; /* scopes whose exits may be among the dropped records */
};

bool recordings_parse(struct arena *arena, const char *path, const char *text, size_t size,
                      struct recordings *recordings, struct error *error);

/* These three set `arena.failed` or `spans.failed` if memory runs out. */
struct scope *trace_scope(struct scope_trace *trace, const char *source, const char *name);
const struct trace_name *trace_track(struct scope_trace *trace, const char *group,
                                     const char *name);
void trace_pair(struct scope_trace *trace, const struct recording *recording);

void trace_add(struct scope_trace *trace, const struct scope_span *span);
struct scope_span *trace_spans(const struct scope_trace *trace, size_t *count);
void trace_free(struct scope_trace *trace);

json_t *summary_json(const struct scope_trace *trace);
void summary_table(struct buf *out, const json_t *summary);
void chrome_format(struct buf *out, const struct scope_trace *trace);

#endif
