/* Tests whether tracing and the sandbox work on this host, by running /bin/true. Each function
 * prints its result and returns the exit status. */
#ifndef RUNNER_PROBE_H
#define RUNNER_PROBE_H

#include <stddef.h>

/* Prints the name of the tracer that a build would get, or why there is none. */
int probe_tracer(void);

/* Like probe_tracer(), inside a sandbox that shows `trees`. */
int probe_sandbox(char *const *trees, size_t count);

#endif
