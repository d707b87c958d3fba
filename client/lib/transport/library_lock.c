#include "client/lib/transport/library_lock.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned fork_count;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

void library_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

static void unlock_in_child(void)
{
    fork_count++;
    library_unlock();
}

static void register_fork_handlers(void)
{
    pthread_atfork(lock, library_unlock, unlock_in_child);
}

void library_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handlers);
    lock();
}

unsigned library_fork_count(void)
{
    library_lock();
    unsigned count = fork_count;
    library_unlock();
    return count;
}
