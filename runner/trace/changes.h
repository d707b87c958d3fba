/* What the build does to each path that it changes, in enough detail to tell whether a hit can do
 * the same. The runner has one thread. */
#ifndef RUNNER_TRACE_CHANGES_H
#define RUNNER_TRACE_CHANGES_H

#include "proto/frame.h"
#include "runner/trace/trace.h"

/* What a call does. A call with USES_CHANGING that sets none of these in `trace.change` is
 * one that no hit repeats. */
enum change_bit {
    CHANGE_OPENS = 1 << 0, /* for writing */
    CHANGE_MAY_CREATE = 1 << 1,
    CHANGE_EXCLUSIVE = 1 << 2, /* the call fails if the path exists */
    CHANGE_TRUNCATES = 1 << 3,
    CHANGE_APPENDS = 1 << 4,
    CHANGE_REMOVES = 1 << 5,
    CHANGE_MOVES_FROM = 1 << 6, /* the next change is the CHANGE_MOVES_TO of the same call */
    CHANGE_MOVES_TO = 1 << 7,
    CHANGE_LINKS = 1 << 8,
    CHANGE_MAKES_FOLDER = 1 << 9,
    CHANGE_SETS_MODE = 1 << 10,
    CHANGE_SETS_TIMES = 1 << 11,
    CHANGE_RESIZES = 1 << 12,
};

/* The history of one name in a folder. */
struct changed_file {
    struct watched_name *name;
    unsigned changes;     /* all of enum change_bit so far */
    bool unrepeatable;    /* a change had no bit */
    bool by_toolchain;    /* only a compiler's own programs changed the file */
    bool made;            /* all of the present content is the build's */
    bool reset;           /* whatever was at the path before the build has stopped mattering */
    bool needs_state;     /* until then, a call's result depended on whether the path existed */
    bool first_exclusive; /* the first change was one with CHANGE_EXCLUSIVE */
    bool read_back;

    Wire__Output__Way way;
    bool rewrote; /* the present file is the one that was there before the build */
    mode_t first_mode;
    size_t order; /* of its last change, among all of the build's */
};

unsigned changes_of_open(uint64_t flags);

/* Call it for every use of a path, before the uses are added to `traced`. `traced` is NULL for a
 * path in the work folder. */
void changes_observe(struct trace *trace, struct traced_path *traced, const char *path,
                     unsigned uses);

#endif
