/* kc_get(), and kc_start(), which does the same on a thread of its own. */
#include "base/clock.h"
#include "base/files.h"
#include "client/lib/api/acquire.h"
#include "client/lib/api/record.h"
#include "client/lib/api/request_plan.h"
#include "client/lib/transport/library_lock.h"
#include "client/lib/transport/thread.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>

struct kc_job {
    struct exchange exchange;
    struct daemon_address address;
    struct thread thread;
    bool started, may_pause;
    int done;           /* an eventfd; -1 for a job that failed at once, until kc_job_fd() */
    int resume;         /* an eventfd during the pause, and else -1; under library_lock() */
    char progress[256]; /* under library_lock() */
    char shown[256];    /* the copy of `progress` that kc_job_progress() returned */
};

/* False with the result's error set. */
static bool prepare(struct exchange *exchange, kc_client *client, const kc_request *request,
                    int timeout)
{
    struct error *error = &exchange->result->error;
    exchange->deadline.cancel = -1;
    exchange->client = client ? client_ref(client) : NULL;
    if (!client)
        return fail_memory(error);
    if (!exchange_deadline(timeout, &exchange->deadline.at, error))
        return false;
    exchange->plan = request_plan(request, error);
    if (!exchange->plan)
        return false;
    const char *receipt = request_field(request, KC_RECEIPT);
    exchange->receipt = receipt ? arena_strdup(&exchange->plan->arena, receipt) : NULL;
    record_begin(exchange->result, exchange->plan);
    return true;
}

static kc_result *finish_exchange(struct exchange *exchange)
{
    plan_free(exchange->plan);
    kc_client_free(exchange->client);
    return exchange->result;
}

kc_result *kc_get(kc_client *client, const kc_request *request, int timeout)
{
    struct exchange exchange = {.result = result_new()};
    if (exchange.result && prepare(&exchange, client, request, timeout)) {
        acquire_run(&exchange);
        record_end(exchange.result, exchange.plan);
    }
    return finish_exchange(&exchange);
}

static void set_progress(void *data, const char *text)
{
    kc_job *job = data;
    library_lock();
    snprintf(job->progress, sizeof job->progress, "%s", text);
    library_unlock();
}

/* On the job's thread. Without a descriptor to spare, the job goes on undescribed. */
static void pause_at_miss(void *data)
{
    kc_job *job = data;
    job->exchange.missed = NULL;
    int resume = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (resume < 0)
        return;
    int64_t since = now_ms();
    library_lock();
    job->resume = resume;
    eventfd_write(job->done, 1);
    library_unlock();
    struct error cancelled;
    deadline_wait((struct deadline){.at = INT64_MAX, .cancel = job->thread.cancel}, resume, POLLIN,
                  &cancelled);
    library_lock();
    job->resume = -1;
    library_unlock();
    close_fd(&resume);
    job->exchange.deadline.at += now_ms() - since;
}

static void *run(void *data)
{
    kc_job *job = data;
    job->exchange.deadline.cancel = job->thread.cancel;
    acquire_run(&job->exchange);
    set_progress(job, "");
    eventfd_write(job->done, 1);
    record_end(job->exchange.result, job->exchange.plan); /* while the caller wakes up */
    return NULL;
}

kc_job *kc_start(kc_client *client, const kc_request *request, int timeout)
{
    kc_job *job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    job->exchange.result = result_new();
    if (!job->exchange.result) {
        free(job);
        return NULL;
    }
    struct exchange *exchange = &job->exchange;
    struct error *error = &exchange->result->error, found;
    exchange->progress = set_progress;
    exchange->data = job;
    exchange->address = &job->address; /* the thread must not read the environment */
    job->done = job->resume = -1;
    if (!prepare(exchange, client, request, timeout))
        return job;
    job->may_pause = request->options[KC_PAUSE_AT_MISS] > 0;
    exchange->missed = job->may_pause ? pause_at_miss : NULL;
    if (!exchange->plan->disable && !client_address(client, &job->address, &found)) {
        *error = found;
        record_end(exchange->result, exchange->plan);
        return job;
    }
    job->done = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (job->done < 0) {
        error_set_errno(error, "start a job");
        return job;
    }
    job->started = thread_start(&job->thread, run, job, error);
    if (!job->started)
        close_fd(&job->done);
    return job;
}

static bool is_running_here(const kc_job *job)
{
    return job && job->started && thread_is_in_this_process(&job->thread);
}

int kc_job_fd(kc_job *job)
{
    if (job && job->done < 0)
        job->done = eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK);
    return job ? job->done : -1;
}

int kc_job_wait(kc_job *job, int timeout)
{
    struct error not_yet;
    if (!is_running_here(job))
        return 1;
    struct deadline deadline = {.at = timeout < 0 ? INT64_MAX : now_ms() + timeout, .cancel = -1};
    if (!deadline_wait(deadline, job->done, POLLIN, &not_yet))
        return 0;
    library_lock();
    bool paused = job->resume >= 0;
    library_unlock();
    return paused ? KC_JOB_PAUSED : 1;
}

void kc_job_resume(kc_job *job, const kc_request *request)
{
    if (!is_running_here(job))
        return;
    library_lock();
    if (job->resume >= 0) { /* so the thread keeps away from the plan */
        struct plan *plan = job->exchange.plan;
        if (request)
            plan->description = description_copy(&plan->arena, &request->description);
        eventfd_read(job->done, &(eventfd_t){0});
        eventfd_write(job->resume, 1);
        job->resume = -1;
    }
    library_unlock();
}

const char *kc_job_progress(kc_job *job)
{
    if (!job)
        return "";
    library_lock();
    memcpy(job->shown, job->progress, sizeof job->shown);
    library_unlock();
    return job->shown;
}

static kc_result *end_job(kc_job *job, bool cancel)
{
    if (!job)
        return NULL;
    bool inherited = job->started && !is_running_here(job);
    if (job->started)
        thread_stop(&job->thread, cancel);
    /* A fork() may have caught the thread anywhere, so the child frees none of that thread's
     * memory. */
    kc_result *result = inherited ? result_new() : finish_exchange(&job->exchange);
    if (inherited && result)
        error_set(&result->error, ERR_CANCELLED, "the job belongs to the parent of this process");
    close_fd(&job->done);
    free(job);
    return result;
}

kc_result *kc_job_finish(kc_job *job)
{
    if (job && job->may_pause && kc_job_wait(job, -1) == KC_JOB_PAUSED)
        kc_job_resume(job, NULL);
    return end_job(job, false);
}

void kc_job_free(kc_job *job)
{
    kc_result_free(end_job(job, true));
}
