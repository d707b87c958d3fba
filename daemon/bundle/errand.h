/* Work that waits for a client or a network. Each errand has a thread of its own, since libuv's few
 * threads are what local hits and builds rely on. */
#ifndef DAEMON_BUNDLE_ERRAND_H
#define DAEMON_BUNDLE_ERRAND_H

#include "daemon/store/db.h"

#include <pthread.h>

/* Errands of one kind, of which `limit` run at once. */
struct crew {
    size_t limit, running, waiting;
    struct errand *queue;
};

struct errand_note {
    void (*deliver)(struct errand_note *note);
    struct errand_note *prev, *next;
};

struct errand {
    void (*run)(struct errand *errand);  /* on its thread; not called if none could be started */
    void (*done)(struct errand *errand); /* later, on the loop. It may free the errand */

    /* private */
    struct crew *crew;
    struct errand *prev, *next;
    struct errand_note ended;
    pthread_t thread;
    bool started;
};

void errand_start(struct crew *crew, struct errand *errand); /* loop thread */

/* For a running errand. Each returns when the function has run: on the loop, or in a task of the
 * index. */
void errand_on_loop(void (*function)(void *data), void *data);
bool errand_on_index(void (*function)(void *data, struct db *db), void *data, struct error *error);

#endif
