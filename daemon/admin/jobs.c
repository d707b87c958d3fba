/* The methods "jobs" and "cancel". */
#include "daemon/scheduler/job.h"

#include "daemon/admin/call.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"

#include <inttypes.h>

/* A job's scope may be the whole node, so its waiters and its first peer decide who sees it. */
static bool may_see_job(const struct peer *peer, const struct job_summary *job)
{
    for (size_t i = 0; i < job->waiter_count; i++)
        if (access_may_see(peer, job->waiters[i].peer->scope))
            return true;
    return access_may_see(peer, job->first_peer->scope);
}

static void add_waiter(struct admin_call *call, const struct waiter_summary *waiter,
                       Admin__Job *job)
{
    if (!access_may_see(&call->peer, waiter->peer->scope)) {
        job->other_waiters++;
        return;
    }
    Admin__Waiter *message = call_message(call, &admin__waiter__descriptor);
    if (!message)
        return;
    message->pid = waiter->peer->pid;
    message->uid = waiter->peer->uid;
    message->waited_ms = waiter->waited_ms;
    message->producer = waiter->producer;
    ARENA_PUSH(&call->arena, job->waiters, job->n_waiters, message);
}

static void add_job(struct admin_call *call, const struct job_summary *job, Admin__Jobs *reply)
{
    Admin__Job *message = call_message(call, &admin__job__descriptor);
    if (!message)
        return;
    message->id = job->id;
    message->state = (char *)job->state;
    message->key = bytes_of(job->key, DIGEST_SIZE);
    message->label = (char *)job->label;
    message->program = arena_strndup(&call->arena, job->program, MAX_NAME_BYTES);
    message->scope = (char *)job->scope;
    message->site = (char *)job->location;
    message->elapsed_ms = job->elapsed_ms;
    message->memory = job->memory;
    for (size_t i = 0; i < job->waiter_count; i++)
        add_waiter(call, &job->waiters[i], message);
    ARENA_PUSH(&call->arena, reply->jobs, reply->n_jobs, message);
}

void call_jobs(struct admin_call *call, const Admin__Empty *body)
{
    (void)body;
    Admin__Jobs reply = ADMIN__JOBS__INIT;
    size_t count;
    const struct job_summary *jobs = jobs_summarize(&call->arena, &count);
    for (size_t i = 0; i < count; i++)
        if (may_see_job(&call->peer, &jobs[i]))
            add_job(call, &jobs[i], &reply);
    call_reply(call, &reply.base, NULL);
}

static bool may_cancel(const struct peer *peer, const struct job_summary *job)
{
    for (size_t i = 0; i < job->waiter_count; i++)
        if (!access_may_change(peer, job->waiters[i].peer->scope))
            return false;
    return true;
}

static const struct job_summary *find_job(struct arena *arena, uint64_t id)
{
    size_t count;
    const struct job_summary *jobs = jobs_summarize(arena, &count);
    for (size_t i = 0; i < count; i++)
        if (jobs[i].id == id)
            return &jobs[i];
    return NULL;
}

void call_cancel(struct admin_call *call, const Admin__Id *body)
{
    const struct job_summary *job = find_job(&call->arena, body->id);
    if (call->arena.failed) {
        call_fail(call, &out_of_memory);
    } else if (!job || !may_see_job(&call->peer, job)) {
        call_refuse(call, ERR_INVALID, "there is no job %" PRIu64, body->id);
    } else if (job->built) {
        call_refuse(call, ERR_BUSY, "job %" PRIu64 " is built already", body->id);
    } else if (!may_cancel(&call->peer, job)) {
        call_refuse(call, ERR_DENIED, "another user waits for job %" PRIu64, body->id);
    } else {
        struct error error;
        error_set(&error, ERR_CANCELLED, "the build of %s was cancelled with 'kerncache jobs'",
                  job->label);
        log_info("%s, by uid %u", error.message, call->peer.uid);
        counters[COUNTER_cancelled]++;
        job_cancel(job->id, &error);
        call_reply(call, call_message(call, &admin__empty__descriptor), NULL);
    }
}
