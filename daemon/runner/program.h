/* The inputs of an execve() that no system call names: the links that lead to the program, which it
 * may follow through /proc/self/exe, and its #! or ELF interpreter. */
#ifndef DAEMON_RUNNER_PROGRAM_H
#define DAEMON_RUNNER_PROGRAM_H

#include "daemon/runner/trace.h"

void program_observe(struct trace *trace, struct seen *program);

#endif
