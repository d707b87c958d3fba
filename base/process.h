/* Starts a program, and waits for its end. Any thread. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Values for spawn_options.fds, beside descriptors. */
enum {
    SPAWN_INHERIT = -1,
    SPAWN_DEV_NULL = -2
};

struct spawn_options {
    char *const *argv;        /* an argv[0] without a slash is searched for in the caller's PATH */
    char *const *environment; /* NULL for the caller's */
    const int *fds;           /* fds[i] becomes the child's descriptor i, in rising order of i */
    int fd_count;
    bool close_other_fds; /* those from fd_count up */
    bool detached;        /* in its own process group, with no signal blocked or ignored */
};

pid_t process_spawn(const struct spawn_options *options); /* -1 with errno */

/* Like fork(), but the child is killed when the calling thread ends. */
pid_t process_fork_dependent(void);

/* Sets `*status` as waitpid() does. Leaves `*status` alone if the child is already reaped, as
 * happens in a host program that ignores SIGCHLD. */
void process_wait(pid_t pid, int *status);

#endif
