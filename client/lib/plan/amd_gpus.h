/* The host's AMD GPUs, as far as a compiler that is asked for "native" code can tell. Any thread.
 */
#ifndef CLIENT_LIB_PLAN_AMD_GPUS_H
#define CLIENT_LIB_PLAN_AMD_GPUS_H

#include "base/arena.h"

/* "" if there is none. */
char *amd_gpus(struct arena *arena);

#endif
