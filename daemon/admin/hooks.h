/* What the methods need from the layers above this folder. Loop thread. */
#ifndef DAEMON_ADMIN_HOOKS_H
#define DAEMON_ADMIN_HOOKS_H

#include <stddef.h>

struct admin_hooks {
    size_t (*count_clients)(void);
    void (*stop_daemon)(const char *why);
};

/* daemon_run() sets it before the first client connects. */
extern struct admin_hooks admin_hooks;

#endif
