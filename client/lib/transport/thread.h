/* Threads inside someone else's process, which must not take its signals. Any thread. */
#ifndef CLIENT_LIB_TRANSPORT_THREAD_H
#define CLIENT_LIB_TRANSPORT_THREAD_H

#include "base/error.h"

#include <pthread.h>

struct thread {
    pthread_t id;
    int cancel; /* readable once the thread is asked to end */
    unsigned fork_count;
};

bool thread_start(struct thread *thread, void *(*run)(void *), void *data, struct error *error);

/* False in the child of a fork(), which does not have the thread. */
bool thread_is_ours(const struct thread *thread);

/* Waits for it to end; with `cancel`, asks it to first. */
void thread_stop(struct thread *thread, bool cancel);

#endif
