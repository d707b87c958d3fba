/* The library's threads, which block all signals so that the host program gets them. Any thread. */
#ifndef CLIENT_LIB_TRANSPORT_THREAD_H
#define CLIENT_LIB_TRANSPORT_THREAD_H

#include "base/error.h"

#include <pthread.h>

struct thread {
    pthread_t id;
    int cancel;          /* readable once the thread is asked to end */
    unsigned fork_count; /* library_fork_count() at its start */
};

bool thread_start(struct thread *thread, void *(*run)(void *), void *data, struct error *error);

/* False in the child of a fork(), which does not have the thread. */
bool thread_is_in_this_process(const struct thread *thread);

/* Joins the thread. With `cancel`, makes its `cancel` descriptor readable first. */
void thread_stop(struct thread *thread, bool cancel);

#endif
