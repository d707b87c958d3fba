/* Executes a program for a job: a compiler through the launcher, and any other with the library in
 * its LD_PRELOAD if that does no harm. Nothing here allocates or locks, so it may follow vfork().
 * Any thread. */
#ifndef CLIENT_PRELOAD_REDIRECT_H
#define CLIENT_PRELOAD_REDIRECT_H

#include <stdbool.h>

/* `kerncache --caught FILE ARGV0 ARGUMENT...` stands for the execution of FILE. */
#define CAUGHT_OPTION "--caught"

struct execution {
    const char *file;
    bool searches; /* for `file` in $PATH, as execvp() does */
    char *const *argv, *const *environment;

    /* Executes or spawns what the fields above say. Returns 0 or an error number. */
    int (*perform)(const struct execution *execution);
    const void *data;
};

/* `library` is the library's path. `settings` is a list of the job's KERNCACHE_ variables, for a
 * compiler whose environment has lost them. Returns what `perform` does. */
int redirect(struct execution execution, const char *library, char *const *settings);

#endif
