#include "daemon/scheduler/job.h"

#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"
#include "daemon/core/state_machine.h"
#include "daemon/history/timeline.h"
#include "daemon/remote/remote.h"
#include "daemon/scheduler/cgroup.h"
#include "daemon/scheduler/memory_estimate.h"
#include "daemon/scheduler/queue.h"
#include "daemon/scheduler/resources.h"
#include "daemon/scheduler/worker.h"
#include "daemon/store/publish.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>
#include <uv.h>

enum {
    KEEPALIVE_MS = 600 /* with the wait for the next tick, about a second */
};

/*                                   ┌─▶ RUNNING ─┐
 *   ──▶ NEW ──▶ FETCHING ──▶ QUEUED ┤            ├─▶ STORING ──▶ ENDING ──▶ freed
 *        └───────────────────▲  ▲   └─▶ LEASED ──┤
 *                               └────────────────┘ lost lease, or lack of memory
 *
 * Every state may go to ENDING, in which the waiters are sent away and no new one joins. */
enum job_state {
    JOB_NEW,
    JOB_FETCHING,
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_LEASED,
    JOB_STORING,
    JOB_ENDING
};

static const struct state states[] = {
    [JOB_NEW] = {"new", TO(JOB_FETCHING) | TO(JOB_QUEUED) | TO(JOB_ENDING)},
    [JOB_FETCHING] = {"fetching", TO(JOB_QUEUED) | TO(JOB_ENDING)},
    [JOB_QUEUED] = {"queued", TO(JOB_RUNNING) | TO(JOB_LEASED) | TO(JOB_ENDING)},
    [JOB_RUNNING] = {"running", TO(JOB_QUEUED) | TO(JOB_STORING) | TO(JOB_ENDING)},
    [JOB_LEASED] = {"leased", TO(JOB_QUEUED) | TO(JOB_STORING) | TO(JOB_ENDING)},
    [JOB_STORING] = {"storing", TO(JOB_ENDING)},
    [JOB_ENDING] = {"ending", 0},
};

struct waiter {
    struct job *job;
    const struct job_order *order;
    const struct waiter_handlers *handlers;
    void *data;
    int64_t since_us; /* of timeline_now() */
    int64_t told_ms;  /* when it last heard what it waits for */
    struct waiter *prev, *next;
};

struct job {
    uint64_t id;
    enum job_state state;
    int64_t since_ms, since_us; /* in this state, by now_ms() and by timeline_now() */

    /* Copied from the first order, whose waiter may leave. */
    struct arena arena;
    struct peer first_peer;
    struct digest key;
    char scope[SCOPE_SIZE];
    Wire__Request *request;
    char *label;
    bytes_t variant;
    enum job_sharing sharing;

    struct waiter *waiters;
    struct remote_query remote_query;
    struct remote_lookup *remote_lookup;
    struct queue_item item; /* in the queue while QUEUED, RUNNING or LEASED */

    /* Of the latest build. */
    struct waiter *producer; /* NULL once it has left, which ends a lease */
    enum build_location location;
    struct worker *worker; /* while RUNNING, until the runner has reported */
    int64_t heartbeat_ms;
    uint64_t memory;          /* in use at the last heartbeat */
    Wire__Uncached *uncached; /* while STORING */

    struct job *prev, *next;
};

static struct job *jobs; /* the oldest first */
static struct queue queue;
static struct resources resources;
static uv_idle_t next_turn;

static struct queue_limits pool_limits(void)
{
    return (struct queue_limits){.workers = settings->jobs ? settings->jobs : resources.jobs,
                                 .workers_per_user = or_unlimited(settings->max_jobs_per_user),
                                 .memory = settings->memory_budget ? settings->memory_budget
                                                                   : resources.memory / 2};
}

static bool is_building(const struct job *job)
{
    return job->state == JOB_RUNNING || job->state == JOB_LEASED;
}

static uint64_t estimated_memory(const struct job *job)
{
    return memory_estimate_expect(job->scope, request_program(job->request), job->label);
}

static void move(struct job *job, enum job_state to)
{
    const struct peer *peer = job->producer ? &job->producer->order->peer : &job->first_peer;
    if (job->state == JOB_QUEUED)
        timeline_add("queue", job->since_us, peer, &job->key, job->label, job->id);
    if (is_building(job)) {
        timeline_add("build", job->since_us, peer, &job->key, job->label, job->id);
        counters[COUNTER_built_ms] += now_ms() - job->since_ms;
    }
    job->state = state_machine_move(states, "job", job->id, job->state, to);
    job->since_ms = job->heartbeat_ms = now_ms();
    job->since_us = timeline_now();
}

/* ---- Ending a job ---- */

/* Takes the waiter off its job and frees it. The copy serves to call its last handler. */
static struct waiter detach(struct waiter *waiter)
{
    struct job *job = waiter->job;
    struct waiter copy = *waiter;
    timeline_add("wait", waiter->since_us, &waiter->order->peer, &job->key, job->label, job->id);
    DL_DELETE(job->waiters, waiter);
    if (job->producer == waiter)
        job->producer = NULL;
    free(waiter);
    return copy;
}

/* Kills the job's worker, if it has one, and gives up its place in the pool. */
static void stop_work(struct job *job)
{
    worker_cancel(job->worker);
    job->worker = NULL;
    job->memory = 0;
    queue_remove(&queue, &job->item);
    jobs_schedule();
}

static void begin_ending(struct job *job)
{
    stop_work(job);
    move(job, JOB_ENDING);
}

/* `stored` is the entry for remote stores to upload, or NULL. */
static void free_job(struct job *job, struct entry *stored)
{
    assert(job->state == JOB_ENDING && !job->waiters);
    remote_end(job->remote_lookup, stored);
    DL_DELETE(jobs, job);
    arena_free(&job->arena);
    free(job);
}

static void end_with_error(struct job *job, const struct error *error)
{
    begin_ending(job);
    while (job->waiters) {
        struct waiter waiter = detach(job->waiters);
        waiter.handlers->failed(waiter.data, error);
    }
    free_job(job, NULL);
}

static void end_with_retry(struct job *job, enum job_retry retry)
{
    begin_ending(job);
    while (job->waiters) {
        struct waiter waiter = detach(job->waiters);
        waiter.handlers->retry(waiter.data, retry);
    }
    free_job(job, NULL);
}

static void end_with_miss(struct job *job)
{
    begin_ending(job);
    while (job->waiters) {
        struct waiter waiter = detach(job->waiters);
        waiter.handlers->missed(waiter.data);
    }
    free_job(job, NULL);
}

/* An uncached result has no manifest to check, so only its producer gets it. The other waiters'
 * builds would be uncached too, unless an input merely changed, so they build side by side. */
static void end_with_result(struct job *job, struct entry *entry, const Wire__Publish *report)
{
    const Wire__Uncached *uncached = report->uncached;
    enum job_retry retry = RETRY_UNCHANGED;
    if (uncached && reason_named(uncached->reason) != REASON_INPUT_CHANGED)
        retry = RETRY_EXCLUSIVE;

    begin_ending(job);
    while (job->waiters) {
        bool is_producer = job->waiters == job->producer;
        struct waiter waiter = detach(job->waiters);
        if (is_producer)
            waiter.handlers->result(waiter.data, entry, WIRE__CANDIDATE__ORIGIN__BUILT, report);
        else if (!uncached)
            waiter.handlers->result(waiter.data, entry, WIRE__CANDIDATE__ORIGIN__JOINED, report);
        else
            waiter.handlers->retry(waiter.data, retry);
    }
    free_job(job, uncached ? NULL : entry);
}

/* What failed in the daemon may work in a client, which can see other files or have disk space. */
static void leave_to_clients(struct job *job, const struct error *why)
{
    log_warning("%s is left to its clients: %s", job->label, why->message);
    end_with_retry(job, RETRY_IN_CLIENT);
}

/* ---- Queueing ---- */

static void expect_at_least(struct job *job, uint64_t memory)
{
    /* A job that is expected to need the whole budget runs alone, and no sum can overflow. */
    uint64_t budget = pool_limits().memory;
    if (memory > budget)
        memory = budget;
    if (memory > job->item.memory)
        job->item.memory = memory;
}

static void enqueue(struct job *job, enum queue_end end)
{
    job->item.user = job->first_peer.user;
    expect_at_least(job, estimated_memory(job));
    if (!queue_add(&queue, &job->item, end)) {
        end_with_error(job, &out_of_memory);
        return;
    }
    move(job, JOB_QUEUED);
    jobs_schedule();
}

static void enqueue_new(struct job *job)
{
    if (queue.waiting_count < or_unlimited(settings->max_queue)) {
        enqueue(job, QUEUE_BACK);
        return;
    }
    struct error error;
    error_set(&error, ERR_LIMIT, "%zu builds are waiting, which is max-queue", queue.waiting_count);
    counters[COUNTER_refused]++;
    end_with_error(job, &error);
}

static void requeue(struct job *job)
{
    stop_work(job);
    job->producer = NULL;
    enqueue(job, QUEUE_FRONT);
}

static void on_remote_answer(void *data, bool fetched)
{
    struct job *job = data;
    if (fetched)
        end_with_retry(job, RETRY_UNCHANGED);
    else if (job->remote_query.build)
        enqueue_new(job);
    else
        end_with_miss(job);
}

/* ---- Joining and leaving ---- */

/* An order that forbids a build must not wait for one either. */
static enum job_sharing sharing_of(const struct job_order *order)
{
    if (order->build->never && order->sharing == JOB_SHARED)
        return JOB_EXCLUSIVE;
    return order->sharing;
}

/* Clients that rejected one result for different reasons would reject each other's too. */
static bool variants_agree(bytes_t a, bytes_t b)
{
    return !a.len || !b.len || (a.len == b.len && !memcmp(a.data, b.data, a.len));
}

static struct job *find_joinable(const struct job_order *order, const char *scope)
{
    if (sharing_of(order) != JOB_SHARED)
        return NULL;
    for (struct job *job = jobs; job; job = job->next) {
        if (job->sharing != JOB_SHARED || job->state == JOB_ENDING)
            continue;
        if (digest_equal(&job->key, &order->key) && !strcmp(job->scope, scope) &&
            variants_agree(job->variant, order->variant))
            return job;
    }
    return NULL;
}

static struct job *new_job(const struct job_order *order, const char *scope)
{
    static uint64_t serial;
    struct job *job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    job->request = message_copy(&job->arena, &order->acquire->request->base);
    job->label = arena_strdup(&job->arena, order->acquire->label);
    job->variant = bytes_of(arena_copy(&job->arena, order->variant.data, order->variant.len),
                            order->variant.len);
    if (job->arena.failed) {
        arena_free(&job->arena);
        free(job);
        return NULL;
    }
    job->id = ++serial;
    job->since_ms = now_ms();
    job->first_peer = order->peer;
    job->key = order->key;
    job->sharing = sharing_of(order);
    snprintf(job->scope, sizeof job->scope, "%s", scope);
    job->remote_query =
        (struct remote_query){.key = &job->key,
                              .request = job->request,
                              .peer = &job->first_peer,
                              .scope = job->scope,
                              .fetch = !order->acquire->recache && job->sharing != JOB_SELF_RELIANT,
                              .build = !order->build->never,
                              .wait = !order->build->no_wait && job->sharing == JOB_SHARED,
                              .ready = on_remote_answer,
                              .data = job};
    DL_APPEND(jobs, job);
    return job;
}

static void tell_progress(struct waiter *waiter)
{
    const struct job *job = waiter->job;
    char process[64];
    const char *text = "waiting for the same build for another process";
    if (job->state == JOB_FETCHING) {
        text = "waiting for a remote store, or for another node's build";
    } else if (job->state == JOB_NEW || job->state == JOB_QUEUED) {
        text = "waiting for a free worker";
    } else if (waiter == job->producer) {
        text = job->state == JOB_STORING ? "storing the result" : "building";
    } else if (job->producer && job->producer->order->peer.user == waiter->order->peer.user) {
        snprintf(process, sizeof process, "waiting for the same build in process %d",
                 job->producer->order->peer.pid);
        text = process;
    }
    waiter->told_ms = now_ms();
    waiter->handlers->progress(waiter->data, text);
}

/* A client takes a silent daemon for a stopped one. The holder of a lease is not listening. */
static void repeat_progress(const struct job *job)
{
    for (struct waiter *waiter = job->waiters; waiter; waiter = waiter->next) {
        bool holds_lease = job->state == JOB_LEASED && waiter == job->producer;
        if (!holds_lease && now_ms() - waiter->told_ms >= KEEPALIVE_MS)
            tell_progress(waiter);
    }
}

static void begin(struct job *job)
{
    job->remote_lookup = remote_begin(&job->remote_query);
    if (job->remote_lookup)
        move(job, JOB_FETCHING);
    if (job->remote_lookup || job->remote_query.build)
        tell_progress(job->waiters);
    if (!job->remote_lookup)
        on_remote_answer(job, false);
}

void job_join(const struct job_order *order, const struct waiter_handlers *handlers, void *data,
              struct waiter **joined)
{
    *joined = NULL;
    const char *scope = access_scope(&order->peer, order->location);
    struct job *job = find_joinable(order, scope);
    if (job && order->build->no_wait) {
        struct error error;
        error_set(&error, ERR_BUSY, "another process is building %s", order->acquire->label);
        handlers->failed(data, &error);
        return;
    }
    struct waiter *waiter = malloc(sizeof *waiter);
    if (waiter && !job)
        job = new_job(order, scope);
    if (!waiter || !job) {
        free(waiter);
        handlers->failed(data, &out_of_memory);
        return;
    }
    *waiter = (struct waiter){
        .job = job, .order = order, .handlers = handlers, .data = data, .since_us = timeline_now()};
    DL_APPEND(job->waiters, waiter);
    *joined = waiter;
    if (job->state == JOB_NEW) {
        begin(job);
    } else {
        tell_progress(waiter);
        jobs_schedule(); /* the newcomer may come from within a lease, and borrow its place */
    }
}

void job_leave(struct waiter *waiter)
{
    struct job *job = waiter->job;
    assert(job->state != JOB_ENDING);
    bool lease_lost = job->state == JOB_LEASED && job->producer == waiter;
    detach(waiter);
    if (job->state == JOB_STORING)
        return;
    if (!job->waiters) {
        counters[COUNTER_cancelled] += is_building(job);
        begin_ending(job);
        free_job(job, NULL);
    } else if (lease_lost) {
        requeue(job);
    }
}

/* ---- The end of a build ---- */

static void note_uncached(struct job *job, const Wire__Uncached *uncached)
{
    count_uncached(uncached);
    if (uncached && job->producer)
        job->producer->handlers->uncached(job->producer->data, uncached);
}

/* The producer still has its own outputs, so the error costs it nothing. */
static void on_lease_not_stored(struct job *job, const struct error *error)
{
    log_error("%s", error->message);
    Wire__Uncached uncached = WIRE__UNCACHED__INIT;
    uncached.reason =
        reason_name(error->code == ERR_LIMIT ? REASON_TOO_LARGE : REASON_STORE_FAILED);
    uncached.detail = (char *)error->message;
    if (!job->uncached)
        note_uncached(job, &uncached);
    if (job->producer) {
        struct waiter producer = detach(job->producer);
        producer.handlers->failed(producer.data, error);
    }
    end_with_retry(job, RETRY_EXCLUSIVE);
}

static void on_stored(void *data, struct entry *entry, const struct error *error)
{
    struct job *job = data;
    assert(job->state == JOB_STORING);
    if (!error) {
        Wire__Publish report = WIRE__PUBLISH__INIT;
        report.uncached = job->uncached;
        end_with_result(job, entry, &report);
    } else if (job->location == BUILD_IN_CLIENT) {
        on_lease_not_stored(job, error);
    } else {
        leave_to_clients(job, error);
    }
}

static void store_result(struct job *job, const Wire__Publish *publish, struct descriptors *outputs)
{
    note_uncached(job, publish->uncached);
    stop_work(job);
    move(job, JOB_STORING);
    if (publish->uncached) {
        job->uncached = message_copy(&job->arena, &publish->uncached->base);
        if (!job->uncached) {
            on_stored(job, NULL, &out_of_memory);
            return;
        }
    }
    Wire__Entry entry = WIRE__ENTRY__INIT;
    entry.format = ENTRY_FORMAT;
    entry.request = job->request;
    entry.label = job->label;
    entry.product = publish->product;
    store_publish(&entry, job->scope, outputs, !job->uncached, on_stored, job);
}

static bool mentions_errno(bytes_t text, int number)
{
    const char *words = strerror(number);
    return text.len && memmem(text.data, text.len, words, strlen(words));
}

static void handle_failure(struct job *job, Wire__Publish *publish)
{
    bytes_t diagnostics = publish->product->diagnostics;
    bool disk_full = mentions_errno(diagnostics, ENOSPC) || mentions_errno(diagnostics, EDQUOT);
    publish->product->n_outputs = 0;
    if (publish->failure->killed && !job->item.alone) {
        log_warning("%s was killed, likely for lack of memory; it runs again, alone", job->label);
        counters[COUNTER_retried]++;
        job->item.alone = true;
        requeue(job);
    } else if (job->state == JOB_RUNNING && disk_full) {
        leave_to_clients(
            job, &(struct error){.code = ERR_SYSTEM, .message = "the cache's disk is full"});
    } else {
        counters[COUNTER_failures]++;
        end_with_result(job, NULL, publish);
    }
}

static void handle_report(struct job *job, Wire__Publish *publish, struct descriptors *outputs)
{
    memory_estimate_record(job->scope, request_program(job->request), job->label,
                           publish->product->peak_memory);
    if (publish->failure)
        handle_failure(job, publish);
    else
        store_result(job, publish, outputs);
}

static struct job *leased_job(const struct waiter *holder)
{
    assert(holder->job->state == JOB_LEASED && holder->job->producer == holder);
    return holder->job;
}

void job_publish(struct waiter *holder, Wire__Publish *publish, struct descriptors *outputs)
{
    handle_report(leased_job(holder), publish, outputs);
}

void job_abandon(struct waiter *holder, const Wire__Abandon *abandon)
{
    struct job *job = leased_job(holder);
    note_uncached(job, abandon->uncached);
    if (!abandon->failed) {
        job_leave(holder);
        return;
    }
    counters[COUNTER_failures] += !abandon->uncached;
    detach(holder);
    end_with_retry(job, RETRY_EXCLUSIVE);
}

/* ---- Memory ---- */

/* When the workers pass the budget, the youngest is killed, and waits with a higher estimate. */
static void enforce_budget(void)
{
    uint64_t used = 0, largest = 0;
    struct job *youngest = NULL;
    size_t workers = 0;
    for (struct job *job = jobs; job; job = job->next) {
        if (job->state != JOB_RUNNING || job->item.state == QUEUE_BORROWING)
            continue;
        workers++;
        used += job->memory;
        if (job->item.memory > largest)
            largest = job->item.memory;
        if (!youngest || job->since_ms >= youngest->since_ms)
            youngest = job;
    }
    if (used <= pool_limits().memory || workers < 2)
        return;
    log_warning("builds use %" PRIu64 " MiB, over the budget; %s waits", used / MIB,
                youngest->label);
    counters[COUNTER_retried]++;
    expect_at_least(youngest, largest);
    requeue(youngest);
}

/* The user's queued jobs with the same program and the same estimate are underestimated too. */
static void raise_similar_estimates(const struct job *job)
{
    const char *program = request_program(job->request);
    uint64_t estimate = estimated_memory(job);
    for (struct job *other = jobs; other; other = other->next) {
        if (other->state != JOB_QUEUED || other->first_peer.user != job->first_peer.user)
            continue;
        if (!strcmp(request_program(other->request), program) &&
            estimated_memory(other) == estimate)
            expect_at_least(other, job->memory);
    }
}

static void note_heartbeat(struct job *job, uint64_t memory)
{
    job->heartbeat_ms = now_ms();
    job->memory = memory;
    if (memory > job->item.memory) {
        expect_at_least(job, memory);
        raise_similar_estimates(job);
    }
}

void job_heartbeat(struct waiter *holder, uint64_t memory)
{
    note_heartbeat(leased_job(holder), memory);
}

/* ---- Starting a build ---- */

static void on_worker_heartbeat(void *data, uint64_t memory)
{
    note_heartbeat(data, memory);
    enforce_budget();
}

static void on_worker_published(void *data, Wire__Publish *publish, struct descriptors *outputs)
{
    struct job *job = data;
    job->worker = NULL;
    handle_report(job, publish, outputs);
}

static void on_worker_failed(void *data, const struct error *error)
{
    struct job *job = data;
    job->worker = NULL;
    leave_to_clients(job, error);
}

static bool start_worker(struct job *job, struct error *error)
{
    static const struct worker_handlers handlers = {.heartbeat = on_worker_heartbeat,
                                                    .published = on_worker_published,
                                                    .failed = on_worker_failed};
    const struct job_order *order = job->producer->order;
    Wire__Run run = WIRE__RUN__INIT;
    run.max_output_size = settings->max_output_size;
    run.request = job->request;
    run.context = order->build->context;
    access_confine(job->location, &run, &job->arena);
    if (job->arena.failed)
        return fail_memory(error);

    /* The stamps that a sandboxed runner learns go into the memo under a user of their own. */
    uint64_t user = job->location == BUILD_IN_SANDBOX ? UINT64_MAX : order->peer.user;
    job->worker = worker_start(&run, user, pool_limits().memory, &handlers, job, error);
    return job->worker != NULL;
}

static void start_build(struct job *job, struct waiter *producer)
{
    assert(producer->job == job && !job->worker);
    job->location = producer->order->location;
    move(job, job->location == BUILD_IN_CLIENT ? JOB_LEASED : JOB_RUNNING);
    job->producer = producer;
    counters[COUNTER_builds]++;
    producer->handlers->producing(producer->data);
    for (struct waiter *waiter = job->waiters; waiter; waiter = waiter->next)
        tell_progress(waiter);

    struct error error;
    if (job->state == JOB_LEASED) {
        counters[COUNTER_leases]++;
        producer->handlers->leased(producer->data);
    } else if (!start_worker(job, &error)) {
        leave_to_clients(job, &error);
    }
}

/* Whether `inner` was made by the work that `outer` holds a lease for, so that waiting for a worker
 * would be waiting for itself. Two threads that each ask for a group are not within each other. */
static bool is_within(const struct job_order *inner, const struct job_order *outer)
{
    const Wire__Build *child = inner->build, *parent = outer->build;
    if (inner->peer.user != outer->peer.user || !parent->n_lineage ||
        child->pid_namespace != parent->pid_namespace)
        return false;
    for (size_t i = 0; i < child->n_lineage; i++)
        if (child->lineage[i] == parent->lineage[0])
            return i > 0 || child->thread == parent->thread ||
                   inner->acquire->request->kind != WIRE__KIND__KIND_GROUP;
    return false;
}

/* A waiter of a queued job that comes from within the lease, or NULL. */
static struct waiter *find_borrower(const struct job *lender)
{
    for (const struct job *job = jobs; job; job = job->next) {
        if (job->state != JOB_QUEUED)
            continue;
        for (struct waiter *waiter = job->waiters; waiter; waiter = waiter->next)
            if (is_within(waiter->order, lender->producer->order))
                return waiter;
    }
    return NULL;
}

static bool start_in_borrowed_place(void)
{
    for (struct job *lender = jobs; lender && queue.waiting_count; lender = lender->next) {
        if (lender->state != JOB_LEASED || lender->request->kind != WIRE__KIND__KIND_GROUP ||
            lender->item.borrower)
            continue;
        struct waiter *waiter = find_borrower(lender);
        if (waiter) {
            queue_lend(&queue, &lender->item, &waiter->job->item);
            start_build(waiter->job, waiter);
            return true;
        }
    }
    return false;
}

static bool start_next(void)
{
    struct queue_limits limits = pool_limits();
    struct queue_item *item = queue_next(&queue, &limits);
    if (!item)
        return start_in_borrowed_place();
    struct job *job = container_of(item, struct job, item);
    queue_start(&queue, item);
    start_build(job, job->waiters);
    return true;
}

static void on_next_turn(uv_idle_t *handle)
{
    uv_idle_stop(handle);
    bool started = true;
    while (started)
        started = start_next();
}

void jobs_schedule(void)
{
    uv_idle_start(&next_turn, on_next_turn);
}

bool jobs_open(struct error *error)
{
    resources = resources_find();
    cgroup_adopt(NULL);
    uv_idle_init(uv_default_loop(), &next_turn);
    memory_estimate_load();
    return worker_find_runner(error);
}

/* ---- Deadlines ---- */

static bool check_deadlines(const struct job *job, struct error *error)
{
    int64_t now = now_ms();
    if (is_building(job) && now - job->since_ms > (int64_t)settings->build_timeout)
        return fail(error, ERR_TIMEOUT, "the build of %s timed out after %g s (build-timeout)",
                    job->label, (double)settings->build_timeout / 1000);
    if (job->state == JOB_LEASED && now - job->heartbeat_ms > (int64_t)settings->lease_timeout)
        return fail(error, ERR_DAEMON,
                    "the lease on %s timed out: its holder was silent for %g s (lease-timeout)",
                    job->label, (double)settings->lease_timeout / 1000);
    return true;
}

/* The next waiter takes over. */
static void revoke_lease(struct job *job, const struct error *error)
{
    struct waiter holder = *job->producer;
    job_leave(job->producer);
    holder.handlers->failed(holder.data, error);
}

void jobs_tick(void)
{
    struct job *job, *next;
    DL_FOREACH_SAFE (jobs, job, next) {
        struct error error;
        repeat_progress(job);
        if (check_deadlines(job, &error))
            continue;
        log_warning("%s", error.message);
        counters[COUNTER_timeouts]++;
        if (job->state == JOB_LEASED)
            revoke_lease(job, &error);
        else
            end_with_error(job, &error);
    }
}

/* ---- Inspection ---- */

bool job_runs_for_another(const struct job_order *order)
{
    for (const struct job *job = jobs; job; job = job->next)
        if (job->producer && job->producer->order != order &&
            digest_equal(&job->key, &order->key) &&
            !strcmp(job->producer->order->peer.scope, order->peer.scope))
            return true;
    return false;
}

static struct job_summary summarize(const struct job *job, struct arena *arena)
{
    static const char *const locations[] = {
        [BUILD_IN_CLIENT] = "client", [BUILD_IN_DAEMON] = "daemon", [BUILD_IN_SANDBOX] = "sandbox"};
    bool built = job->state == JOB_STORING;
    struct job_summary summary = {
        .id = job->id,
        .state = states[is_building(job) ? JOB_RUNNING : job->state].name,
        .location = is_building(job) || built ? locations[job->location] : "",
        .built = built,
        .key = &job->key,
        .label = job->label,
        .program = request_program(job->request),
        .scope = job->scope,
        .first_peer = &job->first_peer,
        .elapsed_ms = now_ms() - job->since_ms,
        .memory = job->state == JOB_QUEUED ? job->item.memory : job->memory};
    int64_t now_us = timeline_now();
    for (const struct waiter *waiter = job->waiters; waiter; waiter = waiter->next) {
        struct waiter_summary row = {
            .peer = &waiter->order->peer,
            .waited_ms = now_us > waiter->since_us ? (now_us - waiter->since_us) / 1000 : 0,
            .producer = waiter == job->producer};
        ARENA_PUSH(arena, summary.waiters, summary.waiter_count, row);
    }
    return summary;
}

struct job_summary *jobs_summarize(struct arena *arena, size_t *count)
{
    struct job_summary *summaries = NULL;
    *count = 0;
    for (const struct job *job = jobs; job; job = job->next) {
        struct job_summary summary = summarize(job, arena);
        ARENA_PUSH(arena, summaries, *count, summary);
    }
    return summaries;
}

void job_cancel(uint64_t id, const struct error *error)
{
    struct job *job;
    DL_SEARCH_SCALAR(jobs, job, id, id);
    assert(job && job->state != JOB_STORING);
    end_with_error(job, error);
}

struct pool_load jobs_load(void)
{
    struct queue_limits limits = pool_limits();
    struct pool_load load = {.workers = limits.workers, .memory_budget = limits.memory};
    for (const struct job *job = jobs; job; job = job->next) {
        load.running += is_building(job);
        load.queued += job->state == JOB_QUEUED;
        for (const struct waiter *waiter = job->waiters; waiter; waiter = waiter->next)
            load.waiters++;
    }
    return load;
}
