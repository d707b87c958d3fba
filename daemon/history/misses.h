/* The latest misses, for the method "why". Loop thread. */
#ifndef DAEMON_HISTORY_MISSES_H
#define DAEMON_HISTORY_MISSES_H

#include "daemon/history/why.h"

enum {
    MISSES_KEPT = 4096
};

enum miss_outcome {
    MISS_BUILT,   /* no similar entry was found */
    MISS_REBUILT, /* an entry with this key or label was found, or built before */
    MISS_REFUSED, /* a hit was required */
    MISS_BYPASSED /* the client ran the command without asking for an entry */
};

struct miss_record {
    uint64_t serial;
    struct digest key;
    int64_t time_ms;
    pid_t pid;
    enum miss_outcome outcome;
    bool probe;
    char scope[SCOPE_SIZE];
    struct digest nearest;
    char nearest_scope[SCOPE_SIZE];                          /* "" if there is no `nearest` */
    char *label, *cause, *uncached_reason, *uncached_detail; /* each may be NULL */
};

/* A record lasts until a later one takes its place: keep its serial, not its address. */
struct miss_record *misses_add(const struct miss *miss, enum miss_outcome outcome);
struct miss_record *misses_find(uint64_t serial); /* or NULL */

/* Serials count up from 1, so this is 0 before the first miss. */
uint64_t misses_latest_serial(void);

/* The latest record of a build for this key and user, or NULL. */
struct miss_record *misses_last_build(const struct miss *miss);

/* Replaces one of a record's texts with a copy, which is cut if it is long. */
void misses_set_text(char **field, const char *text);

#endif
