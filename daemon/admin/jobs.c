/* The methods "jobs" and "cancel". */
#include "daemon/scheduler/jobs.h"

#include "base/clock.h"
#include "daemon/admin/call.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/history/timeline.h"

#include <inttypes.h>

/* A job goes by those who asked for it: its scope may be the whole node. */
static bool may_see_job(const struct peer *peer, const struct job *job)
{
    bool visible = access_may_see(peer, job->peer.scope);
    for (const struct ticket *ticket = job->waiters; ticket && !visible; ticket = ticket->next)
        visible = access_may_see(peer, ticket->peer.scope);
    return visible;
}

static void add_waiters(struct admin_call *call, const struct job *job, Admin__Job *told)
{
    int64_t now = timeline_now();
    for (const struct ticket *ticket = job->waiters; ticket; ticket = ticket->next) {
        Admin__Waiter *waiter = access_may_see(&call->peer, ticket->peer.scope)
                                    ? call_message(call, &admin__waiter__descriptor)
                                    : NULL;
        if (!waiter) {
            told->other_waiters++;
            continue;
        }
        waiter->pid = ticket->peer.pid;
        waiter->uid = ticket->peer.uid;
        waiter->waited_ms = now > ticket->waiting_since ? (now - ticket->waiting_since) / 1000 : 0;
        waiter->producer = ticket == job->producer;
        ARENA_PUSH(&call->arena, told->waiters, told->n_waiters, waiter);
    }
}

void call_jobs(struct admin_call *call, const Admin__Empty *body)
{
    (void)body;
    static char *const sites[] = {
        [BUILD_IN_CLIENT] = "client", [BUILD_IN_DAEMON] = "daemon", [BUILD_IN_SANDBOX] = "sandbox"};
    Admin__Jobs reply = ADMIN__JOBS__INIT;
    for (struct job *job = jobs; job; job = job->next) {
        Admin__Job *told =
            may_see_job(&call->peer, job) ? call_message(call, &admin__job__descriptor) : NULL;
        if (!told)
            continue;
        told->id = job->id;
        told->state = (char *)job_state_name(job);
        told->key = bytes_of(&job->key, DIGEST_SIZE);
        told->label = job->label;
        told->program = arena_strndup(&call->arena, request_program(job->request), MAX_NAME_BYTES);
        told->scope = job->scope;
        told->site = job->state == JOB_RUNNING || job->state == JOB_STORING ? sites[job->site] : "";
        told->elapsed_ms = now_ms() - job->since;
        told->memory = job->state == JOB_QUEUED ? job->claim.memory : job->memory;
        add_waiters(call, job, told);
        ARENA_PUSH(&call->arena, reply.jobs, reply.n_jobs, told);
    }
    call_reply(call, &reply.base, NULL);
}

static bool may_cancel(const struct peer *peer, const struct job *job)
{
    for (const struct ticket *ticket = job->waiters; ticket; ticket = ticket->next)
        if (!access_may_change(peer, ticket->peer.scope))
            return false;
    return true;
}

void call_cancel(struct admin_call *call, const Admin__Id *body)
{
    struct job *job = jobs;
    while (job && job->id != body->id)
        job = job->next;
    if (!job || !may_see_job(&call->peer, job)) {
        call_refuse(call, ERR_INVALID, "there is no job %" PRIu64, body->id);
    } else if (job->state == JOB_STORING) {
        call_refuse(call, ERR_BUSY, "job %" PRIu64 " is built already", body->id);
    } else if (!may_cancel(&call->peer, job)) {
        call_refuse(call, ERR_DENIED, "another user waits for job %" PRIu64, body->id);
    } else {
        struct error error;
        error_set(&error, ERR_CANCELLED, "the build of %s was cancelled with 'kerncache jobs'",
                  job->label);
        log_info("%s, by uid %u", error.message, call->peer.uid);
        counters[COUNTER_cancelled]++;
        job_fail(job, &error);
        call_reply(call, call_message(call, &admin__empty__descriptor), NULL);
    }
}
