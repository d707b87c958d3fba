/* Which paths under /proc, /sys and /dev a build may touch and still be stored. */
#ifndef RUNNER_TRACE_SPECIAL_H
#define RUNNER_TRACE_SPECIAL_H

#include "runner/trace/trace.h"

/* Returns whether the path is in one of those trees, and so needs no row. */
bool special_observe(struct trace *trace, const char *path, unsigned uses);

/* Refuses a file of /proc or /sys that the build reads by another path, as through a link. */
void special_observe_content(struct trace *trace, const struct traced_path *traced);

/* Whether the newest program of the build is Open MPI's compiler wrapper, which reads
 * /proc/net/if_inet6 and opens a datagram socket only to list the interfaces. */
bool special_may_list_interfaces(const struct trace *trace);

#endif
