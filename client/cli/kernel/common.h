/* What the kernel tools' commands share. Main thread. */
#ifndef CLIENT_CLI_KERNEL_COMMON_H
#define CLIENT_CLI_KERNEL_COMMON_H

#include "client/cli/cli.h"
#include "kernel-tools/common/common.h"

/* The exit status of a command whose failure is in kernel_error(). */
static inline int kernel_exit(bool ok)
{
    return ok ? EXIT_OK : cli_fail(kernel_error());
}

/* One of the library's JSON results as a value. NULL sets kernel_error(). */
static inline json_t *kernel_json(const char *text)
{
    json_t *value = text ? json_loads(text, 0, NULL) : NULL;
    if (text && !value)
        kernel_no_memory();
    return value;
}

#endif
