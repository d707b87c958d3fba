/* The system calls that are traced, and what each says about the build's inputs and outputs. */
#ifndef RUNNER_TRACE_SYSCALLS_H
#define RUNNER_TRACE_SYSCALLS_H

#include "base/buf.h"
#include "runner/trace/trace.h"

#include <sys/types.h>

/* A call that has been stopped on its way into the kernel. */
struct syscall {
    pid_t pid;
    uint32_t arch;
    int number;
    uint64_t args[6];
};

/* Appends a seccomp program that takes `action` on each traced call. */
bool syscalls_filter(uint32_t action, struct buf *program, struct error *error);

bool syscalls_is_traced(int number); /* after syscalls_filter() */
void syscalls_observe(struct trace *trace, const struct syscall *call);

#endif
