/* Seccomp programs: from libseccomp's rules to bytes, and from bytes into the kernel. */
#ifndef RUNNER_PROCESS_FILTER_H
#define RUNNER_PROCESS_FILTER_H

#include "base/buf.h"

#include <seccomp.h>

/* Appends the BPF program of `filter`, and releases `filter`. `result` is what the last
 * seccomp_rule_add() returned: unless that is 0, the call fails. */
bool filter_export(scmp_filter_ctx filter, int result, struct buf *program, struct error *error);

/* Puts this process under a program that needs no listener. False with errno. */
bool filter_install(const struct buf *program);

#endif
