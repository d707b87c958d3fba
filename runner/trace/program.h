/* The inputs of an execve() that no system call names: the links that lead to the program, which it
 * may follow through /proc/self/exe, and its #! or ELF interpreter. */
#ifndef RUNNER_TRACE_PROGRAM_H
#define RUNNER_TRACE_PROGRAM_H

#include "runner/trace/trace.h"

void program_observe(struct trace *trace, struct traced_path *program);

/* Observes each link on the way to the absolute path `start`. */
void program_observe_links(struct trace *trace, const char *start);

#endif
