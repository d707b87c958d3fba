#include "daemon/remote/stores/abandon.h"

#include "base/process.h"
#include "daemon/remote/stores/wall_time.h"

#include <signal.h>
#include <stdatomic.h>

enum {
    MOST_ABANDONED = 64
};

static atomic_int abandoned;

static void *reap(void *pid)
{
    int status;
    process_wait((pid_t)(intptr_t)pid, &status);
    abandoned--;
    return NULL;
}

void abandon_process(pid_t pid)
{
    pthread_t thread;
    kill(-pid, SIGKILL);
    abandoned++;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the thread's argument is the number itself */
    if (pthread_create(&thread, NULL, reap, (void *)(intptr_t)pid))
        abandoned--; /* it stays a zombie until the daemon exits */
    else
        pthread_detach(thread);
}

bool abandon_has_room(struct error *error)
{
    if (abandoned >= MOST_ABANDONED)
        return fail(error, ERR_BUSY, "%d earlier requests still hang", MOST_ABANDONED);
    return true;
}

bool join_or_abandon(pthread_t thread, int64_t timeout_ms)
{
    struct timespec until = timespec_of_ms(wall_ms() + timeout_ms);
    if (!pthread_timedjoin_np(thread, NULL, &until))
        return true;
    pthread_detach(thread);
    return false;
}
