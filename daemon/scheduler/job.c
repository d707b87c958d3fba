#include "daemon/scheduler/job.h"

#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"
#include "daemon/core/state_machine.h"
#include "daemon/history/timeline.h"
#include "daemon/scheduler/cgroup.h"
#include "daemon/scheduler/nesting.h"
#include "daemon/scheduler/origin.h"
#include "daemon/scheduler/pool.h"
#include "daemon/scheduler/worker.h"
#include "daemon/store/publish.h"
#include "proto/description.h"
#include "proto/request.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>
#include <uv.h>

enum {
    KEEPALIVE_MS = 600,  /* with the wait for the next tick, about a second */
    ROUND_TIMEOUTS = 30, /* a round of requests to remote stores gets this many remote-timeouts */
    /* A thread that asks for its own key may have handed the lease to one that is about to end it.
     */
    OWN_KEY_WAIT_MS = 2500,
    /* No daemon sees a cycle of groups that spans nodes, so a producer waits only this long. */
    NESTED_REMOTE_WAIT_MS = 30000
};

/*                            ┌─ ELSEWHERE ◀─┐       ┌─▶ RUNNING ─┐
 *                            ▼              │       │            │
 *   NEW ──▶ FETCHING ──▶ QUEUED ──────▶ CLAIMING ───┴─▶ LEASED ──┼─▶ STORING ──▶ ENDING ──▶ freed
 *                            ▲                                   │
 *                            └── lost lease, or lack of memory ──┘
 *
 * A job has a place in the pool while CLAIMING the cluster's lease, RUNNING or LEASED. It is
 * ELSEWHERE while another node has that lease. Without remote stores it skips FETCHING and
 * CLAIMING. One that needs no place is QUEUED only until the loop's next turn. Every state may go
 * to ENDING, in which the waiters are sent away and no new one joins. NEW and ENDING pass within
 * one call; `deadlines` below has a row for each other state. */
enum job_state {
    JOB_NEW,
    JOB_FETCHING,
    JOB_QUEUED,
    JOB_CLAIMING,
    JOB_ELSEWHERE,
    JOB_RUNNING,
    JOB_LEASED,
    JOB_STORING,
    JOB_ENDING
};

static const struct state states[] = {
    [JOB_NEW] = {"new", TO(JOB_FETCHING) | TO(JOB_QUEUED) | TO(JOB_ENDING)},
    [JOB_FETCHING] = {"fetching", TO(JOB_QUEUED) | TO(JOB_ENDING)},
    [JOB_QUEUED] = {"queued", TO(JOB_CLAIMING) | TO(JOB_RUNNING) | TO(JOB_LEASED) | TO(JOB_ENDING)},
    [JOB_CLAIMING] = {"claiming",
                      TO(JOB_ELSEWHERE) | TO(JOB_RUNNING) | TO(JOB_LEASED) | TO(JOB_ENDING)},
    [JOB_ELSEWHERE] = {"elsewhere", TO(JOB_QUEUED) | TO(JOB_ENDING)},
    [JOB_RUNNING] = {"running", TO(JOB_QUEUED) | TO(JOB_STORING) | TO(JOB_ENDING)},
    [JOB_LEASED] = {"leased", TO(JOB_QUEUED) | TO(JOB_STORING) | TO(JOB_ENDING)},
    [JOB_STORING] = {"storing", TO(JOB_ENDING)},
    [JOB_ENDING] = {"ending", 0},
};

/* The argument of store_publish()'s callback, which may come after the job has ended. */
struct storing {
    struct job *job; /* NULL once the job has given up */
};

struct waiter {
    struct job *job;
    const struct job_order *order;
    const struct waiter_handlers *handlers;
    void *data;
    struct wait wait;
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
    Wire__Description *description; /* may be NULL */
    bytes_t variant;
    enum job_sharing sharing;
    bool needs_place; /* false for a lease whose holder compiles nothing */

    struct waiter *waiters;
    struct remote_query remote_query;
    struct remote_lookup *remote_lookup;
    struct admission *admission;
    struct work work;

    /* Of the latest build. */
    struct waiter *producer; /* NULL once it has left, which ends a lease */
    enum build_location location;
    struct worker *worker; /* while RUNNING, until the runner has reported */
    uint32_t runner_pid;
    int64_t heartbeat_ms;

    /* While STORING. */
    struct storing *storing;
    Wire__Uncached *uncached;

    struct job *prev, *next;
};

static struct job *jobs; /* the oldest first */
static uv_idle_t next_turn;

static bool is_building(const struct job *job)
{
    return job->state == JOB_RUNNING || job->state == JOB_LEASED;
}

static bool is_remote(const struct job *job)
{
    return job->state == JOB_FETCHING || job->state == JOB_CLAIMING || job->state == JOB_ELSEWHERE;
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
    job->work.queued = to == JOB_QUEUED && job->needs_place;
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
    assert(job->waiters != waiter);
    wait_end(&waiter->wait);
    if (job->producer == waiter) {
        job->producer = NULL;
        if (job->state == JOB_LEASED)
            work_end(&job->work); /* the builder's origin belongs to the order */
    }
    free(waiter);
    return copy;
}

static struct waiter detach_first(struct job *job)
{
    struct waiter *first = job->waiters;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): detach() unlinks a waiter before it frees it */
    assert(first->job == job);
    return detach(first);
}

/* Kills the job's worker, if it has one, and gives up its place in the pool. */
static void stop_work(struct job *job)
{
    worker_cancel(job->worker);
    job->worker = NULL;
    work_end(&job->work);
    admission_withdraw(job->admission);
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
    admission_free(job->admission);
    DL_DELETE(jobs, job);
    arena_free(&job->arena);
    free(job);
}

static void end_with_error(struct job *job, const struct error *error)
{
    begin_ending(job);
    while (job->waiters) {
        struct waiter waiter = detach_first(job);
        waiter.handlers->failed(waiter.data, error);
    }
    free_job(job, NULL);
}

static void end_with_retry(struct job *job, enum job_retry retry)
{
    begin_ending(job);
    while (job->waiters) {
        struct waiter waiter = detach_first(job);
        waiter.handlers->retry(waiter.data, retry);
    }
    free_job(job, NULL);
}

static void end_with_remote_entries(struct job *job)
{
    begin_ending(job);
    while (job->waiters) {
        struct waiter waiter = detach_first(job);
        waiter.handlers->found(waiter.data, remote_found(job->remote_lookup));
    }
    free_job(job, NULL);
}

static void end_with_miss(struct job *job)
{
    begin_ending(job);
    while (job->waiters) {
        struct waiter waiter = detach_first(job);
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
        struct waiter waiter = detach_first(job);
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

static void enqueue(struct job *job, enum queue_end end)
{
    if (job->needs_place && !admission_enqueue(job->admission, end)) {
        end_with_error(job, &out_of_memory);
        return;
    }
    move(job, JOB_QUEUED);
    jobs_schedule();
}

static void requeue(struct job *job)
{
    stop_work(job);
    job->producer = NULL;
    remote_yield(job->remote_lookup);
    enqueue(job, QUEUE_FRONT);
}

/* For a job that no remote store has an entry for. */
static void enqueue_or_end(struct job *job)
{
    size_t waiting = pool_waiting_count();
    bool is_limited = job->needs_place && job->state != JOB_ELSEWHERE;
    if (!job->remote_query.build) {
        end_with_miss(job);
    } else if (!is_limited || waiting < or_unlimited(settings->max_queue)) {
        enqueue(job, QUEUE_BACK);
    } else {
        struct error error;
        error_set(&error, ERR_LIMIT, "%zu builds are waiting, which is max-queue", waiting);
        counters[COUNTER_refused]++;
        end_with_error(job, &error);
    }
}

static void start_build(struct job *job);

static void on_remote_answer(void *data, enum remote_answer answer)
{
    struct job *job = data;
    switch (answer) {
    case REMOTE_FOUND:
        end_with_remote_entries(job);
        break;
    case REMOTE_NOTHING:
        enqueue_or_end(job);
        break;
    case REMOTE_GO_AHEAD:
        start_build(job);
        break;
    case REMOTE_ELSEWHERE:
        stop_work(job);
        job->producer = NULL;
        move(job, JOB_ELSEWHERE);
        break;
    }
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
    if (!strcmp(scope, order->peer.scope)) /* one user's text stays out of an entry for all */
        job->description = description_copy(&job->arena, order->build->description);
    job->variant = bytes_of(arena_copy(&job->arena, order->variant.data, order->variant.len),
                            order->variant.len);
    struct remote_tried tried = {0};
    for (size_t i = 0; i < order->tried.count; i++)
        ARENA_PUSH(&job->arena, tried.digests, tried.count, order->tried.digests[i]);
    if (!job->arena.failed)
        job->admission =
            admission_new(order->peer.user, scope, request_program(job->request), job->label, job);
    if (!job->admission) {
        arena_free(&job->arena);
        free(job);
        return NULL;
    }
    job->id = ++serial;
    job->since_ms = now_ms();
    job->first_peer = order->peer;
    job->key = order->key;
    job->work.key = &job->key;
    job->work.probe = order->build->probe;
    job->sharing = sharing_of(order);
    job->needs_place = !order->build->no_queue || job->request->kind != WIRE__KIND__KIND_GROUP;
    snprintf(job->scope, sizeof job->scope, "%s", scope);
    job->remote_query =
        (struct remote_query){.key = &job->key,
                              .request = job->request,
                              .peer = &job->first_peer,
                              .scope = job->scope,
                              .tried = tried,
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
    if (is_remote(job)) {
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
        enqueue_or_end(job);
}

static bool check_not_recursive(const struct job_order *order, struct error *error)
{
    if (!order->build->never && nesting_is_recursive(&order->origin, &order->key))
        return fail(error, ERR_INVALID,
                    "the producer of %s asked for its own key, and would wait for itself",
                    order->acquire->label);
    return true;
}

/* `job` is the one that the order would join, or NULL. break_cycles() checks those that join. */
static bool check_order(const struct job_order *order, const struct job *job, struct error *error)
{
    if (!job)
        return check_not_recursive(order, error);
    if (order->build->no_wait)
        return fail(error, ERR_BUSY, "another process is building %s", order->acquire->label);
    return true;
}

void job_join(const struct job_order *order, const struct waiter_handlers *handlers, void *data,
              struct waiter **joined)
{
    *joined = NULL;
    const char *scope = access_scope(&order->peer, order->location);
    struct job *job = find_joinable(order, scope);
    struct error error;
    if (!check_order(order, job, &error)) {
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
    wait_begin(&waiter->wait, &order->origin, &job->work);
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

static void end_unstored(struct job *job, const struct error *error)
{
    if (job->location == BUILD_IN_CLIENT)
        on_lease_not_stored(job, error);
    else
        leave_to_clients(job, error);
}

static void on_stored(void *data, struct entry *entry, const struct error *error)
{
    struct storing *storing = data;
    struct job *job = storing->job;
    free(storing);
    if (!job)
        return;
    assert(job->state == JOB_STORING);
    if (error) {
        end_unstored(job, error);
        return;
    }
    Wire__Publish report = WIRE__PUBLISH__INIT;
    report.uncached = job->uncached;
    end_with_result(job, entry, &report);
}

static void store_result(struct job *job, const Wire__Publish *publish, struct descriptors *outputs)
{
    note_uncached(job, publish->uncached);
    stop_work(job);
    move(job, JOB_STORING);
    if (publish->uncached)
        job->uncached = message_copy(&job->arena, &publish->uncached->base);
    job->storing = publish->uncached && !job->uncached ? NULL : malloc(sizeof *job->storing);
    if (!job->storing) {
        end_unstored(job, &out_of_memory);
        return;
    }
    job->storing->job = job;
    Wire__Entry entry = WIRE__ENTRY__INIT;
    entry.format = ENTRY_FORMAT;
    entry.request = job->request;
    entry.label = job->label;
    entry.description = job->description;
    entry.product = publish->product;
    randombytes_buf(&entry.product->build_id, sizeof entry.product->build_id);
    store_publish(&entry, job->scope, outputs, !job->uncached, on_stored, job->storing);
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
    if (publish->failure->killed && admission_isolate(job->admission)) {
        log_warning("%s was killed, likely for lack of memory; it runs again, alone", job->label);
        counters[COUNTER_retried]++;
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
    if (job->needs_place)
        admission_note_end(job->admission, publish->product->peak_memory, !publish->failure);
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

/* ---- Heartbeats ---- */

static void note_memory(struct job *job, uint64_t memory)
{
    admission_note_memory(job->admission, memory);
    struct job *excess = pool_find_excess();
    if (!excess)
        return;
    log_warning("builds use more than memory-budget; %s waits", excess->label);
    counters[COUNTER_retried]++;
    requeue(excess);
}

void job_heartbeat(struct waiter *holder, const Wire__Heartbeat *heartbeat)
{
    struct job *job = leased_job(holder);
    int64_t now = now_ms();
    builder_note_activity(&job->work.builder, heartbeat->activity, now - job->heartbeat_ms);
    job->heartbeat_ms = now;
    note_memory(job, heartbeat->memory);
}

static void on_worker_heartbeat(void *data, uint64_t memory)
{
    note_memory(data, memory);
}

/* ---- Starting a build ---- */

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
    if (!job->worker)
        return false;
    job->runner_pid = worker_pid(job->worker);
    work_begin(&job->work, BUILDER_RUNNER, origin_of_runner(order->peer.user, &job->runner_pid));
    return true;
}

static enum builder_kind holder_kind(const Wire__Request *request)
{
    if (request->kind == WIRE__KIND__KIND_GROUP)
        return BUILDER_THREAD;
    return request->kind == WIRE__KIND__KIND_COMMAND ? BUILDER_LAUNCHER : BUILDER_PROGRAM;
}

static void start_build(struct job *job)
{
    assert(!job->worker && job->waiters);
    if (!job->producer) /* it left during the claim */
        job->producer = job->waiters;
    struct waiter *producer = job->producer;
    job->location = producer->order->location;
    move(job, job->location == BUILD_IN_CLIENT ? JOB_LEASED : JOB_RUNNING);
    if (job->needs_place)
        admission_note_start(job->admission, job->state == JOB_RUNNING);
    counters[COUNTER_builds]++;
    producer->handlers->producing(producer->data);
    for (struct waiter *waiter = job->waiters; waiter; waiter = waiter->next)
        tell_progress(waiter);

    struct error error;
    if (job->state == JOB_LEASED) {
        counters[COUNTER_leases]++;
        work_begin(&job->work, holder_kind(job->request), producer->order->origin);
        producer->handlers->leased(producer->data);
    } else if (!start_worker(job, &error)) {
        leave_to_clients(job, &error);
    }
}

/* For a job that has just got a place in the pool, or needs none. */
static void use_place(struct job *job, struct waiter *producer)
{
    job->producer = producer;
    if (remote_claim(job->remote_lookup))
        move(job, JOB_CLAIMING);
    else
        start_build(job);
}

static bool start_in_borrowed_place(void)
{
    for (struct job *lender = jobs; lender && pool_waiting_count(); lender = lender->next) {
        struct wait *wait =
            admission_can_lend(lender->admission) ? nesting_find_borrower(&lender->work) : NULL;
        if (wait) {
            struct waiter *waiter = container_of(wait, struct waiter, wait);
            admission_lend(lender->admission, waiter->job->admission);
            use_place(waiter->job, waiter);
            return true;
        }
    }
    return false;
}

static struct job *first_that_needs_no_place(void)
{
    struct job *job = jobs;
    while (job && (job->state != JOB_QUEUED || job->needs_place))
        job = job->next;
    return job;
}

static bool start_next(void)
{
    struct job *job = pool_admit();
    if (!job)
        job = first_that_needs_no_place();
    if (!job)
        return start_in_borrowed_place();
    use_place(job, job->waiters);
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
    pool_open();
    cgroup_adopt(NULL);
    uv_idle_init(uv_default_loop(), &next_turn);
    return worker_find_runner(error);
}

/* ---- Deadlines ---- */

static void go_on_without_remote(struct job *job, const struct error *error)
{
    (void)error;
    remote_end(job->remote_lookup, NULL);
    job->remote_lookup = NULL;
    if (job->state == JOB_CLAIMING)
        start_build(job);
    else
        enqueue_or_end(job);
}

/* The next waiter takes over. */
static void revoke_lease(struct job *job, const struct error *error)
{
    struct waiter holder = *job->producer;
    job_leave(job->producer);
    holder.handlers->failed(holder.data, error);
}

/* The copy cannot be cancelled. If it ends after all, later requests find its entry. */
static void give_up_storing(struct job *job, const struct error *error)
{
    job->storing->job = NULL;
    end_unstored(job, error);
}

struct deadline_rule {
    const char *subject, *setting;
    uint64_t limit_ms;
    void (*expire)(struct job *job, const struct error *error);
};

uint64_t jobs_remote_round_ms(void)
{
    return ROUND_TIMEOUTS * settings->remote_timeout;
}

static struct deadline_rule deadline_of(enum job_state state)
{
    uint64_t round = jobs_remote_round_ms();
    const struct deadline_rule deadlines[JOB_ENDING] = {
        [JOB_FETCHING] = {"the remote look-up", "remote-timeout", round, go_on_without_remote},
        [JOB_QUEUED] = {"the queueing", "queue-timeout", settings->queue_timeout, end_with_error},
        [JOB_CLAIMING] = {"the remote look-up", "remote-timeout", round, go_on_without_remote},
        [JOB_ELSEWHERE] = {"another node's build", "remote-wait", settings->remote_wait + round,
                           go_on_without_remote},
        [JOB_RUNNING] = {"the build", "build-timeout", settings->build_timeout, end_with_error},
        [JOB_LEASED] = {"the build", "build-timeout", settings->build_timeout, revoke_lease},
        [JOB_STORING] = {"the storing", "stall-timeout", settings->stall_timeout, give_up_storing},
    };
    assert(state < JOB_ENDING && deadlines[state].expire);
    return deadlines[state];
}

static bool check_deadlines(const struct job *job, const struct deadline_rule *rule,
                            struct error *error)
{
    int64_t now = now_ms();
    if ((uint64_t)(now - job->since_ms) > rule->limit_ms)
        return fail(error, ERR_TIMEOUT, "%s of %s timed out after %g s (%s)", rule->subject,
                    job->label, (double)rule->limit_ms / 1000, rule->setting);
    if (job->state == JOB_LEASED && now - job->heartbeat_ms > (int64_t)settings->lease_timeout)
        return fail(error, ERR_DAEMON,
                    "the lease on %s timed out: its holder was silent for %g s (lease-timeout)",
                    job->label, (double)settings->lease_timeout / 1000);
    return true;
}

/* Unless the recursion is certain, a waiter that the build seems to wait for gets a build of its
 * own. That is right whether or not the guess is, and true recursion then becomes certain. */
static void break_cycle(struct waiter *waiter)
{
    struct error error;
    if (check_not_recursive(waiter->order, &error)) {
        log_warning("the build of %s seems to wait for pid %d, which therefore builds it too",
                    waiter->job->label, waiter->order->peer.pid);
        struct waiter released = detach(waiter);
        released.handlers->retry(released.data, RETRY_EXCLUSIVE);
    } else if (now_ms() - waiter->wait.since_ms >= OWN_KEY_WAIT_MS) {
        struct waiter refused = detach(waiter);
        refused.handlers->failed(refused.data, &error);
    }
}

static void break_cycles(struct job *job)
{
    struct waiter *waiter, *next;
    DL_FOREACH_SAFE (job->waiters, waiter, next) {
        bool is_last = job->waiters == waiter && !next;
        if (waiter != job->producer && !is_last && nesting_is_cycle(&waiter->wait))
            break_cycle(waiter);
    }
}

static void limit_nested_remote_wait(struct job *job)
{
    if (job->request->kind != WIRE__KIND__KIND_GROUP)
        return;
    for (const struct waiter *waiter = job->waiters; waiter; waiter = waiter->next)
        if (now_ms() - waiter->wait.since_ms > NESTED_REMOTE_WAIT_MS &&
            nesting_holds_up_a_build(&waiter->wait))
            job->remote_query.wait = false;
}

void jobs_tick(void)
{
    struct job *job, *next;
    DL_FOREACH_SAFE (jobs, job, next) {
        repeat_progress(job);
        if (is_building(job))
            break_cycles(job);
        if (job->state == JOB_ELSEWHERE)
            limit_nested_remote_wait(job);
        struct deadline_rule rule = deadline_of(job->state);
        struct error error;
        if (check_deadlines(job, &rule, &error))
            continue;
        log_warning("%s", error.message);
        counters[COUNTER_timeouts]++;
        rule.expire(job, &error);
    }
    remote_tick();
    pool_tick();
    if (pool_waiting_count()) /* time alone can make room, or a builder ready to lend */
        jobs_schedule();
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
    enum job_state shown = is_building(job) ? JOB_RUNNING : job->state;
    if (is_remote(job))
        shown = JOB_FETCHING;
    struct job_summary summary = {.id = job->id,
                                  .state = states[shown].name,
                                  .location =
                                      is_building(job) || built ? locations[job->location] : "",
                                  .built = built,
                                  .key = &job->key,
                                  .label = job->label,
                                  .program = request_program(job->request),
                                  .scope = job->scope,
                                  .first_peer = &job->first_peer,
                                  .elapsed_ms = now_ms() - job->since_ms,
                                  .memory = admission_memory(job->admission)};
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
