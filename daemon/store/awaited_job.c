#include "daemon/store/awaited_job.h"

#include "base/container_of.h"

static void run(struct thread_job *thread)
{
    struct awaited_job *job = container_of(thread, struct awaited_job, thread);
    job->run(job);
}

static void on_overdue(uv_timer_t *timer)
{
    struct awaited_job *job = container_of(timer, struct awaited_job, timer);
    job->overdue = true;
    job->group->overdue++;
    job->resume(job->data);
}

static void on_closed(uv_handle_t *handle)
{
    struct awaited_job *job = container_of(handle, struct awaited_job, timer);
    job->done(job);
}

static void after_run(struct thread_job *thread)
{
    struct awaited_job *job = container_of(thread, struct awaited_job, thread);
    uv_close((uv_handle_t *)&job->timer, on_closed);
    if (job->overdue)
        job->group->overdue--;
    else
        job->resume(job->data);
}

void awaited_job_start(struct awaited_group *group, struct awaited_job *job, uint64_t wait_ms)
{
    job->group = group;
    job->overdue = false;
    job->thread = (struct thread_job){.run = run, .done = after_run};
    uv_timer_init(uv_default_loop(), &job->timer);
    uv_timer_start(&job->timer, on_overdue, group->overdue ? 0 : wait_ms, 0);
    uv_unref((uv_handle_t *)&job->timer);
    thread_job_start(&group->threads, &job->thread);
}
