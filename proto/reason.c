#include "proto/reason.h"

#include <string.h>

static const struct {
    char *name, *meaning;
} reasons[] = {
#define REASON(constant, name, meaning) {name, meaning},
#include "proto/reasons.def"
};

char *reason_name(enum reason reason)
{
    return reasons[reason].name;
}

char *reason_meaning(enum reason reason)
{
    return reasons[reason].meaning;
}

enum reason reason_named(const char *name)
{
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        if (!strcmp(reasons[reason].name, name))
            return reason;
    return REASON_OTHER;
}
