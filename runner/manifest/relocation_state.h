/* What placer.c, which decides, shares with placer_scan.c, which reads text. */
#ifndef RUNNER_MANIFEST_RELOCATION_STATE_H
#define RUNNER_MANIFEST_RELOCATION_STATE_H

#include "runner/manifest/relocation.h"

/* One way to write a slot's value: as given, or with links resolved. */
struct spelling {
    size_t slot, size;
    const char *value;
    bool real;
    bool system;   /* no path is put down to it */
    bool reached;  /* some row was */
    bool in_input; /* a text input spells it out */
    bool tied;
    const struct spelling *climbed_to; /* ".." may have led from this slot to that one around it */
};

/* A folder's name on the way from one slot to another inside it. */
struct step {
    const char *name;
    size_t size;
    bool spelled;
};

struct placer {
    struct slots *slots;
    struct spelling *spellings;
    struct step *steps;
    size_t spelling_count, step_count;
    struct strings descents; /* what follows "../" in the inputs */
    bool used[SLOT_ARGUMENT];
};

#define EACH_SPELLING(placer, at)                   \
    for (struct spelling *at = (placer)->spellings; \
         at && at < (placer)->spellings + (placer)->spelling_count; at++)

#endif
