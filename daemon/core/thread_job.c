#include "daemon/core/thread_job.h"

#include "base/container_of.h"

#include <signal.h>
#include <utlist.h>
#include <uv.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct loop_call *notes; /* under the mutex */
static uv_async_t wake;
static size_t running;

static void post(struct loop_call *note)
{
    pthread_mutex_lock(&mutex);
    DL_APPEND(notes, note);
    pthread_mutex_unlock(&mutex);
    uv_async_send(&wake);
}

static void on_wake(uv_async_t *handle)
{
    (void)handle;
    pthread_mutex_lock(&mutex);
    struct loop_call *taken = notes, *note, *next;
    notes = NULL;
    pthread_mutex_unlock(&mutex);
    DL_FOREACH_SAFE (taken, note, next)
        note->deliver(note);
}

static void *serve(void *data)
{
    struct thread_job *errand = data;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    errand->run(errand);
    post(&errand->ended);
    return NULL;
}

static void start_next(struct thread_group *crew)
{
    struct thread_job *errand = crew->queue;
    if (!errand || crew->running >= crew->limit)
        return;
    DL_DELETE(crew->queue, errand);
    crew->waiting--;
    crew->running++;
    if (running++ == 0)
        uv_ref((uv_handle_t *)&wake);
    errand->started = !pthread_create(&errand->thread, NULL, serve, errand);
    if (!errand->started)
        post(&errand->ended);
}

static void on_ended(struct loop_call *note)
{
    struct thread_job *errand = container_of(note, struct thread_job, ended);
    struct thread_group *crew = errand->crew;
    if (errand->started)
        pthread_join(errand->thread, NULL);
    crew->running--;
    if (--running == 0)
        uv_unref((uv_handle_t *)&wake);
    errand->done(errand);
    start_next(crew);
}

void thread_job_start(struct thread_group *crew, struct thread_job *errand)
{
    if (!wake.loop)
        uv_async_init(uv_default_loop(), &wake, on_wake);
    *errand = (struct thread_job){errand->run, errand->done, crew, .ended = {on_ended}};
    DL_APPEND(crew->queue, errand);
    crew->waiting++;
    start_next(crew);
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
    /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): on_wake() has unlisted the call */
    uv_sem_destroy(&blocking.finished);
}
