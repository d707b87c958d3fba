#include "daemon/remote/lease_watch.h"

#include "base/container_of.h"
#include "base/files.h"
#include "daemon/core/thread_job.h"
#include "daemon/remote/stores/redis.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <utlist.h>

struct subscription {
    struct thread_job job;
    struct cluster *cluster;
    int stop;
};

static struct thread_group subscribers = {.limit = 4}; /* the current one, and ending ones */
static struct subscription *current;
static struct lease_watch *watches;

static void wake_watches(void *name)
{
    for (struct lease_watch *watch = watches; watch; watch = watch->next)
        if (!name || !strcmp(name, watch->lease.text))
            watch->wake(watch, name);
}

static void on_release(const char *name)
{
    thread_job_call_loop(wake_watches, (void *)name);
}

static void run(struct thread_job *job)
{
    struct subscription *subscription = container_of(job, struct subscription, job);
    redis_listen(subscription->cluster->lease_store, subscription->stop, on_release);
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

void lease_watch_start(struct lease_watch *watch, struct cluster *cluster)
{
    assert(cluster->lease_store);
    if (!watch->prev)
        DL_APPEND(watches, watch);
    if (current)
        return;
    current = malloc(sizeof *current);
    if (!current)
        return;
    *current = (struct subscription){.job = {.run = run, .done = done},
                                     .cluster = cluster_ref(cluster),
                                     .stop = eventfd(0, EFD_CLOEXEC)};
    if (current->stop < 0)
        done(&current->job);
    else
        thread_job_start(&subscribers, &current->job);
}

void lease_watch_end(struct lease_watch *watch)
{
    if (watch->prev)
        DL_DELETE(watches, watch);
    watch->prev = NULL;
    if (!watches && current) {
        eventfd_write(current->stop, 1);
        current = NULL;
    }
}
