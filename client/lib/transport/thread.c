#include "client/lib/transport/thread.h"

#include "base/files.h"
#include "client/lib/transport/library_lock.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>

bool thread_start(struct thread *thread, void *(*run)(void *), void *data, struct error *error)
{
    thread->fork_count = library_fork_count();
    thread->cancel = eventfd(0, EFD_CLOEXEC);
    if (thread->cancel < 0)
        return fail_errno(error, "start a thread");
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int result = pthread_create(&thread->id, NULL, run, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!result)
        return true;
    close_fd(&thread->cancel);
    errno = result;
    return fail_errno(error, "start a thread");
}

bool thread_is_in_this_process(const struct thread *thread)
{
    return thread->fork_count == library_fork_count();
}

void thread_stop(struct thread *thread, bool cancel)
{
    if (thread_is_in_this_process(thread)) {
        if (cancel)
            eventfd_write(thread->cancel, 1);
        pthread_join(thread->id, NULL);
    }
    close_fd(&thread->cancel);
}
