/* The reasons not to store a result, from reasons.def. Any thread. */
#ifndef PROTO_REASON_H
#define PROTO_REASON_H

enum reason {
#define REASON(constant, name, meaning) REASON_##constant,
#include "proto/reasons.def"
#undef REASON
    REASON_COUNT
};

char *reason_name(enum reason reason);
char *reason_meaning(enum reason reason);
enum reason reason_named(const char *name); /* REASON_OTHER if unknown */

#endif
