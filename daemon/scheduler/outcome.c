/* Starting a job's build, and what its end means for each waiter. */
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/scheduler/jobs.h"
#include "daemon/scheduler/memory_estimate.h"
#include "daemon/scheduler/worker.h"
#include "daemon/store/publish.h"

#include <errno.h>

#define BUILT WIRE__CANDIDATE__ORIGIN__BUILT
#define JOINED WIRE__CANDIDATE__ORIGIN__JOINED

/* The daemon's own trouble need not be the client's: it may see other files, or have room. */
void job_fall_back(struct job *job, const struct error *why)
{
    log_warning("%s is left to its clients: %s", job->label, why->message);
    for (struct ticket *ticket; (ticket = job_take_waiter(job));) {
        ticket->site = BUILD_IN_CLIENT;
        ticket_retry(ticket);
    }
    job_end(job, NULL);
}

static void on_heartbeat(void *data, uint64_t memory)
{
    job_heartbeat(data, memory);
}

static void on_published(void *data, Wire__Publish *publish, struct descriptors *outputs)
{
    struct job *job = data;
    job->worker = NULL;
    job_publish(job, publish, outputs);
}

static void on_runner_failed(void *data, const struct error *error)
{
    struct job *job = data;
    job->worker = NULL;
    job_fall_back(job, error);
}

void job_start(struct job *job, struct ticket *producer)
{
    static const struct worker_handlers handlers = {on_heartbeat, on_published, on_runner_failed};
    job_move(job, JOB_RUNNING);
    job->producer = producer;
    job->site = producer->site;
    counters[COUNTER_builds]++;
    if (!producer->noted) {
        struct miss miss = ticket_miss(producer);
        producer->noted = true;
        why_note(&miss, NULL, NULL);
    }
    for (struct ticket *ticket = job->waiters; ticket; ticket = ticket->next)
        ticket_tell(ticket, ticket == producer ? "building"
                                               : "waiting for the same build for another process");
    if (job->site == BUILD_IN_CLIENT) {
        counters[COUNTER_leases]++;
        ticket_lease(producer);
        return;
    }
    struct error error;
    Wire__Run run = WIRE__RUN__INIT;
    run.request = job->request;
    run.context = producer->build->context;
    access_confine(job->site, &run, &job->arena);
    /* What a sandboxed runner learns is true for all, but is kept apart from any user's claims. */
    uint64_t user = job->site == BUILD_IN_SANDBOX ? UINT64_MAX : producer->peer.user;
    job->worker = job->arena.failed && !fail_memory(&error)
                      ? NULL
                      : worker_start(&run, user, jobs_load().memory_budget, &handlers, job, &error);
    if (!job->worker)
        job_fall_back(job, &error);
}

/* A result that cannot be checked is only for its producer. Unless it was bad luck, the other
 * builds would end the same way, so they need not wait for each other. */
static void deliver(struct job *job, struct entry *entry, const Wire__Publish *report)
{
    const struct ticket *producer = job->producer;
    const Wire__Uncached *uncached = report->uncached;
    for (struct ticket *ticket; (ticket = job_take_waiter(job));) {
        if (ticket == producer || !uncached) {
            ticket_offer(ticket, entry, ticket == producer ? BUILT : JOINED, report);
        } else {
            ticket->solo |= reason_named(uncached->reason) != REASON_INPUT_CHANGED;
            ticket_retry(ticket);
        }
    }
    job_end(job, uncached ? NULL : entry);
}

static void note_uncached(struct job *job, const Wire__Uncached *uncached)
{
    count_uncached(uncached);
    if (uncached && job->producer) {
        struct miss miss = ticket_miss(job->producer);
        miss.uncached = uncached;
        why_note_uncached(&miss);
    }
}

static void release_to_build_alone(struct job *job)
{
    for (struct ticket *ticket; (ticket = job_take_waiter(job));) {
        ticket->solo = true;
        if (ticket->state == TICKET_WAITING)
            ticket_retry(ticket);
    }
    job_end(job, NULL);
}

static void on_stored(void *data, struct entry *entry, const struct error *error)
{
    struct job *job = data;
    if (!error) {
        Wire__Publish report = WIRE__PUBLISH__INIT;
        report.uncached = job->uncached;
        deliver(job, entry, &report);
        return;
    }
    if (job->site != BUILD_IN_CLIENT) {
        job_fall_back(job, error);
        return;
    }
    log_error("%s", error->message);
    Wire__Uncached uncached = WIRE__UNCACHED__INIT;
    uncached.reason =
        reason_name(error->code == ERR_LIMIT ? REASON_TOO_LARGE : REASON_STORE_FAILED);
    uncached.detail = (char *)error->message;
    if (!job->uncached)
        note_uncached(job, &uncached);
    if (job->producer) /* it still has its outputs */
        ticket_fail(job->producer, error);
    release_to_build_alone(job);
}

static bool mentions(bytes_t text, const char *words)
{
    return text.len && memmem(text.data, text.len, words, strlen(words));
}

static void end_in_failure(struct job *job, Wire__Publish *publish)
{
    bytes_t diagnostics = publish->product->diagnostics;
    publish->product->n_outputs = 0;
    if (publish->failure->killed && !job->killed) {
        log_warning("%s was killed, likely for lack of memory; it runs again, alone", job->label);
        counters[COUNTER_retried]++;
        job->killed = job->claim.alone = true;
        job_requeue(job);
    } else if (job->site != BUILD_IN_CLIENT && (mentions(diagnostics, strerror(ENOSPC)) ||
                                                mentions(diagnostics, strerror(EDQUOT)))) {
        job_fall_back(job, &(struct error){ERR_SYSTEM, .message = "the cache's disk is full"});
    } else {
        counters[COUNTER_failures]++;
        deliver(job, NULL, publish);
    }
}

void job_publish(struct job *job, Wire__Publish *publish, struct descriptors *outputs)
{
    memory_estimate_record(job->scope, request_program(job->request), job->label,
                           publish->product->peak_memory);
    if (publish->failure) {
        end_in_failure(job, publish);
        return;
    }
    note_uncached(job, publish->uncached);
    job_stop_work(job);
    job_move(job, JOB_STORING);
    Wire__Entry entry = WIRE__ENTRY__INIT;
    entry.format = ENTRY_FORMAT;
    entry.request = job->request;
    entry.label = job->label;
    entry.product = publish->product;
    if (publish->uncached && !(job->uncached = message_copy(&job->arena, &publish->uncached->base)))
        on_stored(job, NULL, &out_of_memory);
    else
        store_publish(&entry, job->scope, outputs, !job->uncached, on_stored, job);
}

void job_abandon(struct job *job, const Wire__Abandon *abandon)
{
    note_uncached(job, abandon->uncached);
    if (!abandon->failed)
        return;
    counters[COUNTER_failures] += !abandon->uncached;
    release_to_build_alone(job);
}
