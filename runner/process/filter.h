/* Seccomp programs: from libseccomp's rules to bytes, and from bytes into the kernel. */
#ifndef RUNNER_PROCESS_FILTER_H
#define RUNNER_PROCESS_FILTER_H

#include "base/buf.h"

#include <seccomp.h>

/* Appends the program of a libseccomp filter, and releases that. `result` is that of making it. */
bool filter_export(scmp_filter_ctx filter, int result, struct buf *program, struct error *error);

/* Puts this process under a program that needs no listener. False with errno. */
bool filter_install(const struct buf *program);

#endif
