#include "daemon/core/thread_job.h"

#include "base/container_of.h"

#include <assert.h>
#include <signal.h>
#include <utlist.h>
#include <uv.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct loop_call *posted_calls; /* under the mutex */
static uv_async_t wake;
static size_t running; /* in groups that are not expendable */
static size_t expendable_running;
static bool stopping;

static void update_loop_reference(void)
{
    if (running || (expendable_running && !stopping))
        uv_ref((uv_handle_t *)&wake);
    else
        uv_unref((uv_handle_t *)&wake);
}

void thread_jobs_stop(void)
{
    stopping = true;
    if (wake.loop)
        update_loop_reference();
}

static void post(struct loop_call *call)
{
    pthread_mutex_lock(&mutex);
    DL_APPEND(posted_calls, call);
    pthread_mutex_unlock(&mutex);
    uv_async_send(&wake);
}

static void on_wake(uv_async_t *handle)
{
    (void)handle;
    pthread_mutex_lock(&mutex);
    struct loop_call *taken = posted_calls, *call, *next;
    posted_calls = NULL;
    pthread_mutex_unlock(&mutex);
    DL_FOREACH_SAFE (taken, call, next)
        call->deliver(call);
}

static void *thread_main(void *data)
{
    struct thread_job *job = data;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    job->run(job);
    post(&job->ended);
    return NULL;
}

static void start_next(struct thread_group *group)
{
    struct thread_job *job = group->queue;
    if (!job || group->running >= group->limit)
        return;
    DL_DELETE(group->queue, job);
    group->waiting--;
    group->running++;
    running += !group->expendable;
    expendable_running += group->expendable;
    update_loop_reference();
    job->started = !pthread_create(&job->thread, NULL, thread_main, job);
    if (!job->started)
        post(&job->ended);
}

static void on_ended(struct loop_call *call)
{
    struct thread_job *job = container_of(call, struct thread_job, ended);
    struct thread_group *group = job->group;
    if (job->started)
        pthread_join(job->thread, NULL);
    assert(group->running > 0 && (group->expendable || running > 0));
    group->running--;
    running -= !group->expendable;
    expendable_running -= group->expendable;
    update_loop_reference();
    start_next(group);
    job->done(job); /* may free the group too */
}

void thread_job_start(struct thread_group *group, struct thread_job *job)
{
    assert(group->limit > 0);
    if (!wake.loop)
        uv_async_init(uv_default_loop(), &wake, on_wake);
    *job = (struct thread_job){
        .run = job->run, .done = job->done, .group = group, .ended.deliver = on_ended};
    DL_APPEND(group->queue, job);
    group->waiting++;
    start_next(group);
}

/* A loop_call for which the posting thread waits. */
struct blocking_call {
    struct loop_call call;
    void (*function)(void *data);
    void *data;
    uv_sem_t finished;
};

static void run_blocking_call(struct loop_call *call)
{
    struct blocking_call *blocking = container_of(call, struct blocking_call, call);
    blocking->function(blocking->data);
    uv_sem_post(&blocking->finished);
}

void thread_job_call_loop(void (*function)(void *data), void *data)
{
    struct blocking_call blocking = {
        .call.deliver = run_blocking_call, .function = function, .data = data};
    uv_sem_init(&blocking.finished, 0);
    post(&blocking.call);
    uv_sem_wait(&blocking.finished);
    uv_sem_destroy(&blocking.finished);
    /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): on_wake() has unlisted the call */
}
