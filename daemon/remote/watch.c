#include "daemon/remote/watch.h"

#include "base/container_of.h"
#include "base/files.h"
#include "daemon/core/thread_job.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <utlist.h>

struct subscription {
    struct thread_job job;
    struct cluster *cluster;
    int stop;
};

static struct thread_group crew = {4}; /* one, and those that are ending */
static struct subscription *current;
static struct watch *watches;

static void wake_watches(void *name)
{
    for (struct watch *watch = watches; watch; watch = watch->next)
        if (!name || !strcmp(name, watch->lease.text))
            watch->wake(watch, name);
}

static void heard(const char *name)
{
    thread_job_call_loop(wake_watches, (void *)name);
}

static void run(struct thread_job *job)
{
    struct subscription *subscription = container_of(job, struct subscription, job);
    redis_listen(subscription->cluster->lease_store, subscription->stop, heard);
}

static void done(struct thread_job *job)
{
    struct subscription *subscription = container_of(job, struct subscription, job);
    if (current == subscription)
        current = NULL;
    cluster_unref(subscription->cluster);
    close_fd(&subscription->stop);
    free(subscription);
}

void watch_start(struct watch *watch, struct cluster *cluster)
{
    if (!watch->prev)
        DL_APPEND(watches, watch);
    if (current || !(current = malloc(sizeof *current)))
        return;
    *current = (struct subscription){{run, done}, cluster_ref(cluster), eventfd(0, EFD_CLOEXEC)};
    if (current->stop < 0)
        done(&current->job);
    else
        thread_job_start(&crew, &current->job);
}

void watch_end(struct watch *watch)
{
    if (watch->prev)
        DL_DELETE(watches, watch);
    watch->prev = NULL;
    if (!watches && current) {
        eventfd_write(current->stop, 1);
        current = NULL;
    }
}
