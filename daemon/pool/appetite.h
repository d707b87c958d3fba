/* How much memory a build is likely to need, from the builds like it. Loop thread. */
#ifndef DAEMON_POOL_APPETITE_H
#define DAEMON_POOL_APPETITE_H

#include <stdint.h>

/* Starts to read the recent entries' figures from the index. */
void appetite_load(void);

/* The peak of the user's last build with this program and label; else a recent high for the
 * program; else a guess. What one user reports never counts for another. */
uint64_t appetite_expect(const char *scope, const char *program, const char *label);
void appetite_record(const char *scope, const char *program, const char *label, uint64_t peak);

#endif
