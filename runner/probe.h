/* Finds out what works on this host, by doing it. Each prints its answer, and returns the exit
 * status. */
#ifndef RUNNER_PROBE_H
#define RUNNER_PROBE_H

#include <stddef.h>

/* Prints the name of the tracer that a build would get, or why there is none. */
int probe_tracer(void);

/* The same inside a sandbox of these trees. */
int probe_sandbox(char *const *trees, size_t count);

#endif
