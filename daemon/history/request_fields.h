/* A request split into its sources, program, flags, variables and facts, so that two requests can
 * be compared field by field. No I/O. Any thread. */
#ifndef DAEMON_HISTORY_REQUEST_FIELDS_H
#define DAEMON_HISTORY_REQUEST_FIELDS_H

#include "proto/frame.h"

/* In the order in which differences are described. */
enum request_field_kind {
    FIELD_SOURCE,
    FIELD_PROGRAM,
    FIELD_ARGUMENT,
    FIELD_VARIABLE,
    FIELD_FACT
};

struct request_field {
    enum request_field_kind kind;
    const char *name;  /* "-DN" for -DN=1 and -DN=2: the same name means a changed value */
    const char *value; /* without slot numbers, which one more -I would shift */
    const char *shown; /* the value, with its folders' paths if they are known */
};

struct request_fields {
    struct request_field *items; /* sorted by request_fields_compare() */
    size_t count;
    const Wire__Description *description; /* optional; request_fields_of() leaves it NULL */
};

/* `context` may be NULL. The result lives in the arena, and points into neither message. */
struct request_fields request_fields_of(struct arena *arena, const Wire__Request *request,
                                        const Wire__Context *context);

/* By kind and name, and then if asked by value. */
int request_fields_compare(const struct request_field *a, const struct request_field *b,
                           bool values);

#endif
