/* A trace's stages: parse a file into records, pair those into spans, and report the spans.
 * None does I/O. One thread per trace. */
#ifndef KERNEL_TOOLS_TRACE_TRACE_H
#define KERNEL_TOOLS_TRACE_TRACE_H

#include "kernel-tools/common/common.h"

#include <stdint.h>
#include <uthash.h>

struct record {
    bool leaving;
    int64_t cycles, time;
    int64_t launch, block; /* which warp it is, of those that used this place on a GPU */
    const char *name;
};

/* What one thread, or one of a GPU's places for a warp, recorded. */
struct recording {
    const char *process, *source, *label;
    int64_t dropped;
    struct record *records;
    size_t count;
};

struct recordings {
    struct recording *items;
    size_t count;
};

/* An entry in a table of things that have a group and a name, numbered as they appear. */
struct label {
    const char *group, *name;
    size_t number;
    UT_hash_handle hh;
};

struct scope {
    struct label label; /* its group is its source: "cpu", "gpu", or one that a caller named */
    size_t spans, never_exited, never_entered;
    size_t latest_open; /* while pairing: its place in the stack, from 1 */
};

struct span {
    struct scope *scope;
    const struct label *track; /* its row in the timeline */
    const char *detail;        /* or NULL */
    int64_t start, duration;
    int64_t cycles, launch, block; /* -1 where there is none */
    bool overlaps;                 /* it may not nest within its track */
};

struct trace {
    struct arena arena;
    struct label *scopes; /* each is the start of a struct scope */
    struct label *tracks;
    struct buf spans; /* of struct span */
    int64_t dropped;
    size_t cut; /* scopes whose exits may be among the dropped records */
};

bool recordings_parse(struct arena *arena, const char *path, const char *text, size_t size,
                      struct recordings *recordings, struct error *error);

/* These three set `arena.failed` or `spans.failed` if memory runs out. */
struct scope *trace_scope(struct trace *trace, const char *source, const char *name);
const struct label *trace_track(struct trace *trace, const char *group, const char *name);
void trace_pair(struct trace *trace, const struct recording *recording);

void trace_add(struct trace *trace, const struct span *span);
struct span *trace_spans(const struct trace *trace, size_t *count);
void trace_free(struct trace *trace);

json_t *summary_json(const struct trace *trace);
void summary_table(struct buf *out, const json_t *summary);
void chrome_format(struct buf *out, const struct trace *trace);

#endif
