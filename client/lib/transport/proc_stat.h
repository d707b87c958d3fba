/* What /proc/PID/stat says of a process or a thread. Any thread. */
#ifndef CLIENT_LIB_TRANSPORT_PROC_STAT_H
#define CLIENT_LIB_TRANSPORT_PROC_STAT_H

#include "base/error.h"

#include <stdint.h>

struct proc_stat {
    uint32_t parent;
    bool forked;         /* and has not called exec() since */
    int64_t cpu_ms;      /* its own */
    int64_t children_ms; /* the CPU time of the children that it has reaped */
    int64_t started_ms;  /* by CLOCK_BOOTTIME, rounded down to a tick */
    uint64_t resident;   /* bytes */
};

/* `folder` is such as /proc/7 or /proc/self/task/8. All zeros if it cannot be read. */
struct proc_stat proc_stat_read(const char *folder);

#endif
