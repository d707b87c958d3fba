/* A request taken apart into what a person would call its traits, to be compared with another's.
 * No I/O. Any thread. */
#ifndef DAEMON_HISTORY_REQUEST_DIFF_H
#define DAEMON_HISTORY_REQUEST_DIFF_H

#include "proto/frame.h"

/* In the order in which differences are told. */
enum trait_kind {
    TRAIT_SOURCE,
    TRAIT_PROGRAM,
    TRAIT_ARGUMENT,
    TRAIT_VARIABLE,
    TRAIT_FACT
};

struct trait {
    enum trait_kind kind;
    const char *name;  /* "-DN" for -DN=1 and -DN=2: two of one name are one thing that changed */
    const char *value; /* with no number on its folders, which one more -I would shift */
    const char *shown; /* the value, with its folders' paths if they are known */
};

struct traits {
    struct trait *items; /* sorted by trait_compare() */
    size_t count;
};

/* `context` may be NULL. The result lives in the arena, and points into neither message. */
struct traits traits_of(struct arena *arena, const Wire__Request *request,
                        const Wire__Context *context);

/* By kind and name, and then if asked by value. */
int trait_compare(const struct trait *a, const struct trait *b, bool values);

/* Says in words how `now` differs from `then`, and sets how many traits do. */
char *traits_difference(struct arena *arena, struct traits then, struct traits now, size_t *count);

#endif
