/* A runner that the daemon started for one build. Loop thread. */
#ifndef DAEMON_SCHEDULER_WORKER_H
#define DAEMON_SCHEDULER_WORKER_H

#include "proto/channel.h"

struct worker;

struct worker_handlers {
    void (*heartbeat)(void *data, uint64_t memory);
    /* After either of these, the worker is no longer the caller's. */
    void (*published)(void *data, Wire__Publish *publish, struct descriptors *outputs);
    void (*failed)(void *data, const struct error *error); /* not for a compile error */
};

bool worker_find_runner(struct error *error);

/* Sets the run's work folder. `user` is for the stamp memo. */
struct worker *worker_start(Wire__Run *run, uint64_t user, uint64_t memory_limit,
                            const struct worker_handlers *handlers, void *data,
                            struct error *error);

uint32_t worker_pid(const struct worker *worker); /* of the runner */

/* Kills the build with all its descendants. No handler is called after this. Takes NULL. */
void worker_cancel(struct worker *worker);

#endif
