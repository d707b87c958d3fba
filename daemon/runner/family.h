/* The runner's descendants. It adopts orphans, so none can slip away, even with setsid(). */
#ifndef DAEMON_RUNNER_FAMILY_H
#define DAEMON_RUNNER_FAMILY_H

#include <stdint.h>

void family_adopt_orphans(void);
uint64_t family_memory(void); /* resident bytes, added up */
void family_kill(void);       /* returns when none is left */

#endif
