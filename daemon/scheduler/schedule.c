/* When jobs start, and when they are stopped for taking too much time or memory. */
#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"
#include "daemon/scheduler/cgroup.h"
#include "daemon/scheduler/jobs.h"
#include "daemon/scheduler/memory_estimate.h"
#include "daemon/scheduler/resources.h"
#include "daemon/scheduler/worker.h"

#include <inttypes.h>
#include <uv.h>

static struct queue queue;
static struct resources resources;
static uv_idle_t soon;

static struct queue_limits limits(void)
{
    return (struct queue_limits){
        settings->jobs ? settings->jobs : resources.jobs, or_unlimited(settings->max_jobs_per_user),
        settings->memory_budget ? settings->memory_budget : resources.memory / 2};
}

bool jobs_open(struct error *error)
{
    resources = resources_find();
    cgroup_adopt(NULL);
    uv_idle_init(uv_default_loop(), &soon);
    memory_estimate_load();
    return worker_find_runner(error);
}

struct pool_load jobs_load(void)
{
    struct pool_load load = {.workers = limits().workers, .memory_budget = limits().memory};
    for (const struct job *job = jobs; job; job = job->next) {
        load.running += job->state == JOB_RUNNING;
        load.queued += job->state == JOB_QUEUED;
        for (const struct ticket *ticket = job->waiters; ticket; ticket = ticket->next)
            load.waiters++;
    }
    return load;
}

/* Whether the ticket comes from within the work that a lease was given for. Waiting for a worker
 * would then be waiting for itself. Threads that each hold a lease are not within each other. */
static bool is_within(const struct ticket *ticket, const struct ticket *holder)
{
    const Wire__Build *inner = ticket->build, *outer = holder->build;
    if (ticket->peer.user != holder->peer.user || !outer->n_lineage ||
        inner->pid_namespace != outer->pid_namespace)
        return false;
    for (size_t i = 0; i < inner->n_lineage; i++)
        if (inner->lineage[i] == outer->lineage[0])
            return i > 0 || inner->thread == outer->thread ||
                   ticket->acquire->request->kind != WIRE__KIND__KIND_GROUP;
    return false;
}

static bool lend_place(struct job *lender)
{
    for (struct job *job = jobs; job; job = job->next) {
        if (job->state != JOB_QUEUED)
            continue;
        for (struct ticket *ticket = job->waiters; ticket; ticket = ticket->next) {
            if (is_within(ticket, lender->producer)) {
                queue_remove(&queue, &job->claim);
                job->lender = lender;
                lender->borrower = job;
                job_start(job, ticket);
                return true;
            }
        }
    }
    return false;
}

static bool start_one(void)
{
    struct queue_limits now = limits();
    struct queue_item *claim = queue_next(&queue, &now);
    if (claim) {
        struct job *job = container_of(claim, struct job, claim);
        queue_start(&queue, claim);
        job_start(job, job->waiters);
        return true;
    }
    for (struct job *job = jobs; job && queue.waiting_count; job = job->next)
        if (job->state == JOB_RUNNING && job->request->kind == WIRE__KIND__KIND_GROUP &&
            !job->borrower && lend_place(job))
            return true;
    return false;
}

static void on_soon(uv_idle_t *handle)
{
    uv_idle_stop(handle);
    while (start_one())
        continue;
}

void jobs_schedule(void)
{
    uv_idle_start(&soon, on_soon);
}

static void expect_at_least(struct job *job, uint64_t memory)
{
    if (memory > limits().memory) /* it then runs alone; and no claim can overflow a sum */
        memory = limits().memory;
    if (memory > job->claim.memory)
        job->claim.memory = memory;
}

bool jobs_enqueue(struct job *job, bool front, struct error *error)
{
    if (!front && queue.waiting_count >= or_unlimited(settings->max_queue)) {
        counters[COUNTER_refused]++;
        return fail(error, ERR_LIMIT, "%zu builds are waiting, which is max-queue",
                    queue.waiting_count);
    }
    job->claim.user = job->peer.user;
    expect_at_least(job,
                    memory_estimate_expect(job->scope, request_program(job->request), job->label));
    jobs_schedule();
    return queue_add(&queue, &job->claim, front) || fail_memory(error);
}

void jobs_dequeue(struct job *job)
{
    struct job *borrower = job->borrower;
    if (job->lender)
        job->lender->borrower = borrower;
    if (borrower && !(borrower->lender = job->lender) && queue_add(&queue, &borrower->claim, true))
        queue_start(&queue, &borrower->claim); /* it keeps the place */
    job->lender = job->borrower = NULL;
    queue_remove(&queue, &job->claim);
    jobs_schedule();
}

/* A guess was too low. The youngest build that we can stop waits, with what we know by now. */
static void enforce_budget(void)
{
    uint64_t used = 0, largest = 0;
    struct job *youngest = NULL;
    size_t own = 0;
    for (struct job *job = jobs; job; job = job->next) {
        if (!job->worker || !job->claim.running)
            continue;
        own++;
        used += job->memory;
        largest = job->claim.memory > largest ? job->claim.memory : largest;
        if (!youngest || job->since >= youngest->since)
            youngest = job;
    }
    if (used <= limits().memory || own < 2)
        return;
    log_warning("builds use %" PRIu64 " MiB, over the budget; %s waits", used / MIB,
                youngest->label);
    counters[COUNTER_retried]++;
    expect_at_least(youngest, largest);
    job_requeue(youngest);
}

void job_heartbeat(struct job *job, uint64_t memory)
{
    job->heard_at = now_ms();
    job->memory = memory;
    if (memory > job->claim.memory) {
        expect_at_least(job, memory);
        /* Its like that are waiting were given the same guess. */
        const char *program = request_program(job->request);
        for (struct job *other = jobs; other; other = other->next)
            if (other->state == JOB_QUEUED && other->peer.user == job->peer.user &&
                !strcmp(request_program(other->request), program) &&
                memory_estimate_expect(other->scope, program, other->label) ==
                    memory_estimate_expect(job->scope, program, job->label))
                expect_at_least(other, memory);
    }
    if (job->worker)
        enforce_budget();
}

static bool is_overdue(const struct job *job, struct error *error)
{
    int64_t now = now_ms();
    if (job->state != JOB_RUNNING)
        return false;
    if (now - job->since > (int64_t)settings->build_timeout)
        return !fail(error, ERR_TIMEOUT, "the build of %s timed out after %g s (build-timeout)",
                     job->label, (double)settings->build_timeout / 1000);
    if (job->site == BUILD_IN_CLIENT && now - job->heard_at > (int64_t)settings->lease_timeout)
        return !fail(error, ERR_DAEMON,
                     "the lease on %s timed out: its holder was silent for %g s "
                     "(lease-timeout)",
                     job->label, (double)settings->lease_timeout / 1000);
    return false;
}

void jobs_tick(void)
{
    struct error error;
    for (struct job *job = jobs, *next; job; job = next) {
        next = job->next;
        if (!is_overdue(job, &error))
            continue;
        log_warning("%s", error.message);
        counters[COUNTER_timeouts]++;
        if (job->site == BUILD_IN_CLIENT)
            ticket_fail(job->producer, &error); /* a waiter takes over */
        else
            job_fail(job, &error);
    }
}
