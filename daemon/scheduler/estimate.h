/* How much memory and time a build is likely to need, from the builds like it. Loop thread. */
#ifndef DAEMON_SCHEDULER_ESTIMATE_H
#define DAEMON_SCHEDULER_ESTIMATE_H

#include <stdbool.h>
#include <stdint.h>

/* Hashes that tell which builds are alike. What one scope reports never counts for another. */
struct likeness {
    uint64_t program; /* with the scope */
    uint64_t label;   /* with the scope and the program */
};

struct estimate {
    uint64_t memory, cost_ms;
    bool exact; /* from a build with the same label */
};

struct likeness likeness_of(const char *scope, const char *program, const char *label);

/* Starts to read the recent entries' figures from the index. */
void estimate_load(void);

/* The figures of the last build with this label; else a recent high of the program's memory and a
 * recent mean of its cost; else a guess. */
struct estimate estimate_expect(struct likeness likeness, const char *program);

/* `peak` is 0 if it was not measured. */
void estimate_record(struct likeness likeness, uint64_t peak, uint64_t cost_ms);

#endif
