/* Whether a build in progress is waiting for the process that made a request. Ancestry settles some
 * cases. In the others, the evidence is that the builder does nothing for a while. No I/O. Any
 * thread. */
#ifndef DAEMON_SCHEDULER_RELATION_H
#define DAEMON_SCHEDULER_RELATION_H

#include "proto/frame.h"

/* Where a request comes from, or where a build runs. */
struct origin {
    uint64_t user;
    uint64_t pid_namespace;  /* in which `lineage` counts */
    const uint32_t *lineage; /* the process, its parent, and so on */
    size_t lineage_count;
    bool verified;   /* the daemon read `lineage` itself */
    uint32_t orphan; /* the first in `lineage` that seems to have been re-parented, or 0 */
    uint32_t thread;
    bool blocking; /* `thread` does nothing else until the request ends */
    bool in_build; /* it has the environment of a runner's command */
};

enum builder_kind {
    BUILDER_RUNNER,   /* a runner of the daemon's */
    BUILDER_LAUNCHER, /* a process that only runs one command */
    BUILDER_PROGRAM,  /* any program, in which the library has started a runner */
    BUILDER_THREAD    /* any program, whose own code produces a group */
};

enum {
    ACTIVITIES = WIRE__ACTIVITY__ACTIVITY_BLOCKED + 1
};

struct builder {
    enum builder_kind kind;
    struct origin origin;
    int64_t
        spent_ms[ACTIVITIES]; /* working, in all; in each other activity, since it last worked */
};

enum relation {
    RELATION_NONE,     /* the build cannot be waiting for the request */
    RELATION_STRANGER, /* no link shows, but a producer's code may wait for anything */
    RELATION_STRAY,    /* re-parented, or in another PID namespace */
    RELATION_THREAD,   /* another thread of the producer's process */
    RELATION_JOB,      /* started by the producer's thread, which went on */
    RELATION_CHILD,    /* a descendant of the builder's process */
    RELATION_INSIDE    /* the build cannot end before the request does */
};

enum relation relation_of(const struct origin *request, const struct builder *builder);

void builder_note_activity(struct builder *builder, Wire__Activity activity, int64_t ms);

/* Whether a request of this relation may run in the builder's place. */
bool builder_lends_to(const struct builder *builder, enum relation relation);

/* Whether to assume that the builder waits for a request of this relation and age. */
bool builder_waits_for(const struct builder *builder, enum relation relation, int64_t age_ms);

#endif
