/* How much memory a build is likely to need, from the builds like it. Loop thread. */
#ifndef DAEMON_SCHEDULER_MEMORY_ESTIMATE_H
#define DAEMON_SCHEDULER_MEMORY_ESTIMATE_H

#include <stdint.h>

/* Starts to read the recent entries' figures from the index. */
void memory_estimate_load(void);

/* The peak of the user's last build with this program and label; else a recent high for the
 * program; else a guess. What one user reports never counts for another. */
uint64_t memory_estimate_expect(const char *scope, const char *program, const char *label);
void memory_estimate_record(const char *scope, const char *program, const char *label,
                            uint64_t peak);

#endif
