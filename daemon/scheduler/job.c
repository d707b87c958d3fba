/* A job's waiters: who joins which job, and what happens when they leave. */
#include "base/clock.h"
#include "daemon/core/counters.h"
#include "daemon/core/state_machine.h"
#include "daemon/history/timeline.h"
#include "daemon/scheduler/jobs.h"
#include "daemon/scheduler/worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

struct job *jobs;

static const struct state states[] = {
    [JOB_NEW] = {"new", TO(JOB_FETCHING) | TO(JOB_QUEUED) | TO(JOB_ENDED)},
    [JOB_FETCHING] = {"fetching", TO(JOB_QUEUED) | TO(JOB_ENDED)},
    [JOB_QUEUED] = {"queued", TO(JOB_RUNNING) | TO(JOB_ENDED)},
    [JOB_RUNNING] = {"running", TO(JOB_QUEUED) | TO(JOB_STORING) | TO(JOB_ENDED)},
    [JOB_STORING] = {"storing", TO(JOB_ENDED)},
    [JOB_ENDED] = {"ended", 0},
};

const char *job_state_name(const struct job *job)
{
    return states[job->state].name;
}

void job_move(struct job *job, enum job_state to)
{
    if (job->state == JOB_QUEUED || job->state == JOB_RUNNING)
        timeline_add(job->state == JOB_QUEUED ? "queue" : "build", job->since_us,
                     job->producer ? &job->producer->peer : &job->peer, &job->key, job->label,
                     job->id);
    if (job->state == JOB_RUNNING)
        counters[COUNTER_built_ms] += now_ms() - job->since;
    job->state = state_machine_move(states, "job", job->id, job->state, to);
    job->since = job->heard_at = now_ms();
    job->since_us = timeline_now();
}

static void detach(struct job *job, struct ticket *ticket)
{
    timeline_add("wait", ticket->waiting_since, &ticket->peer, &job->key, job->label, job->id);
    DL_DELETE(job->waiters, ticket);
    ticket->job = NULL;
    if (job->producer == ticket)
        job->producer = NULL;
}

struct ticket *job_take_waiter(struct job *job)
{
    job->solo = true; /* a waiter that looks again must not come back to it */
    struct ticket *ticket = job->waiters;
    if (ticket)
        detach(job, ticket);
    return ticket;
}

void job_stop_work(struct job *job)
{
    worker_cancel(job->worker);
    job->worker = NULL;
    job->memory = 0;
    jobs_dequeue(job);
}

void job_end(struct job *job, struct entry *built)
{
    job_stop_work(job);
    job_move(job, JOB_ENDED);
    remote_end(job->remote, built);
    DL_DELETE(jobs, job);
    arena_free(&job->arena);
    free(job);
}

void job_fail(struct job *job, const struct error *error)
{
    for (struct ticket *ticket; (ticket = job_take_waiter(job));)
        ticket_fail(ticket, error);
    job_end(job, NULL);
}

static void enqueue(struct job *job, bool front)
{
    struct error error;
    if (jobs_enqueue(job, front, &error))
        job_move(job, JOB_QUEUED);
    else
        job_fail(job, &error);
}

void job_requeue(struct job *job)
{
    job_stop_work(job);
    job->producer = NULL;
    enqueue(job, true);
}

static void on_remote_ready(void *data, bool fetched)
{
    struct job *job = data;
    if (!fetched && job->query.build) {
        enqueue(job, false);
        return;
    }
    for (struct ticket *ticket; (ticket = job_take_waiter(job));)
        (fetched ? ticket_retry : ticket_explain_miss)(ticket);
    job_end(job, NULL);
}

static bool same_bytes(bytes_t a, bytes_t b)
{
    return a.len == b.len && (!a.len || !memcmp(a.data, b.data, a.len));
}

/* Those who rejected one result for different reasons would reject each other's too. */
static struct job *find_job(const struct ticket *ticket, const char *scope)
{
    if (ticket->solo || ticket->build->never)
        return NULL;
    for (struct job *job = jobs; job; job = job->next)
        if (!job->solo && digest_equal(&job->key, &ticket->key) && !strcmp(job->scope, scope) &&
            (!ticket->variant.len || !job->variant.len ||
             same_bytes(ticket->variant, job->variant)))
            return job;
    return NULL;
}

static struct job *new_job(const struct ticket *ticket, const char *scope)
{
    static uint64_t serial;
    struct job *job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    job->id = ++serial;
    job->key = ticket->key;
    job->peer = ticket->peer;
    job->solo = ticket->solo || ticket->build->never;
    job->since = now_ms();
    snprintf(job->scope, sizeof job->scope, "%s", scope);
    job->request = message_copy(&job->arena, &ticket->acquire->request->base);
    job->label = arena_strdup(&job->arena, ticket->acquire->label);
    job->variant = bytes_of(arena_copy(&job->arena, ticket->variant.data, ticket->variant.len),
                            ticket->variant.len);
    if (job->arena.failed) {
        arena_free(&job->arena);
        free(job);
        return NULL;
    }
    job->query =
        (struct remote_query){&job->key,
                              job->request,
                              &job->peer,
                              job->scope,
                              .fetch = !ticket->acquire->recache && ticket->joins <= MOST_JOINS,
                              .build = !ticket->build->never,
                              .wait = !ticket->build->no_wait && !job->solo,
                              .ready = on_remote_ready,
                              .data = job};
    DL_APPEND(jobs, job);
    return job;
}

static void tell_wait(const struct job *job, struct ticket *ticket)
{
    char text[256];
    if (job->state == JOB_FETCHING)
        snprintf(text, sizeof text, "waiting for a remote store, or for another node's build");
    else if (job->state == JOB_QUEUED)
        snprintf(text, sizeof text, "waiting for a free worker");
    else if (job->peer.user == ticket->peer.user && job->producer)
        snprintf(text, sizeof text, "waiting for the same build in process %d",
                 job->producer->peer.pid);
    else
        snprintf(text, sizeof text, "waiting for the same build for another process");
    ticket_tell(ticket, text);
}

void job_join(struct ticket *ticket)
{
    struct error error;
    const char *scope = access_scope(&ticket->peer, ticket->site);
    struct job *job = find_job(ticket, scope);
    if (job && ticket->build->no_wait) {
        error_set(&error, ERR_BUSY, "another process is building %s", ticket->acquire->label);
        ticket_fail(ticket, &error);
        return;
    }
    if (!job && !(job = new_job(ticket, scope))) {
        error = out_of_memory;
        ticket_fail(ticket, &error);
        return;
    }
    ticket->job = job;
    ticket->waiting_since = timeline_now();
    DL_APPEND(job->waiters, ticket);
    if (job->state != JOB_NEW) {
        tell_wait(job, ticket);
        jobs_schedule(); /* the newcomer may have a place to lend */
        return;
    }
    if ((job->remote = remote_begin(&job->query))) {
        job_move(job, JOB_FETCHING);
        tell_wait(job, ticket);
    } else {
        if (job->query.build)
            ticket_tell(ticket, "waiting for a free worker");
        on_remote_ready(job, false);
    }
}

void job_leave(struct ticket *ticket)
{
    struct job *job = ticket->job;
    bool lease_lost =
        job->state == JOB_RUNNING && job->site == BUILD_IN_CLIENT && job->producer == ticket;
    detach(job, ticket);
    if (job->state == JOB_STORING)
        return;
    if (!job->waiters) {
        counters[COUNTER_cancelled] += job->state == JOB_RUNNING;
        job_end(job, NULL);
    } else if (lease_lost) {
        job_requeue(job);
    }
}
