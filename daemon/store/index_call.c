#include "daemon/store/index_call.h"

#include "base/container_of.h"
#include "daemon/core/thread_job.h"
#include "daemon/store/store.h"

#include <uv.h>

struct blocking_task {
    struct task task;
    void (*function)(void *data, struct db *db);
    void *data;
    struct error *error;
    bool failed;
    uv_sem_t finished;
};

static void run(struct task *task, struct db *db)
{
    struct blocking_task *blocking = container_of(task, struct blocking_task, task);
    blocking->function(blocking->data, db);
}

static void done(struct task *task, const struct error *error)
{
    struct blocking_task *blocking = container_of(task, struct blocking_task, task);
    if (error) {
        blocking->failed = true;
        *blocking->error = *error;
    }
    uv_sem_post(&blocking->finished);
}

static void submit(void *task)
{
    store_submit(task);
}

bool index_call(void (*function)(void *data, struct db *db), void *data, struct error *error)
{
    struct blocking_task blocking = {
        .task = {.run = run, .done = done, .verify = true},
        .function = function,
        .data = data,
        .error = error,
    };
    uv_sem_init(&blocking.finished, 0);
    thread_job_call_loop(submit, &blocking.task);
    uv_sem_wait(&blocking.finished);
    uv_sem_destroy(&blocking.finished);
    return !blocking.failed;
}
