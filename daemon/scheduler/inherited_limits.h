/* Compares the limits that a daemon on demand could not shed with those of a caller. Loop thread.
 */
#ifndef DAEMON_SCHEDULER_INHERITED_LIMITS_H
#define DAEMON_SCHEDULER_INHERITED_LIMITS_H

#include <stdbool.h>
#include <sys/types.h>

struct limits_comparison {
    bool caller_is_wider;  /* in some respect, or cannot be examined */
    bool caller_is_better; /* as the parent of a daemon; never true in both directions */
    bool larger_files;     /* the caller may write a file that the daemon could not store */
};

/* Until this is called, the daemon's limits count as chosen, and no caller is wider. */
void inherited_limits_note(void);

struct limits_comparison inherited_limits_compare(pid_t caller);

#endif
