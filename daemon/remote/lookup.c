/* One build's look-up in the remote stores, its claim to the cluster's lease, and its wait for
 * another node's build.
 *
 *   ──▶ LOOKING ──▶ IDLE ◀──▶ PEEKING        IDLE and PEEKING last while the build is queued
 *          ▲         │ ▲────────────┐
 *          │         ▼              │ remote_yield()
 *       WAITING ◀─ CLAIMING ──▶ BUILDING
 *
 * LOOKING, PEEKING and CLAIMING each run one round of requests, and lead to FETCHED if that brings
 * an entry. PEEKING_TO_CLAIM is PEEKING with a claim to follow. Every state leads to ENDED. */
#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/state_machine.h"
#include "daemon/core/thread_job.h"
#include "daemon/remote/cluster_lease.h"
#include "daemon/remote/fetch.h"
#include "daemon/remote/lease_watch.h"
#include "daemon/remote/remote.h"
#include "daemon/store/evict.h"
#include "proto/request.h"

#include <assert.h>
#include <stdlib.h>
#include <uv.h>

enum {
    /* A build that failed or stored nothing on two nodes is not worth waiting for a third time. */
    MOST_FRUITLESS_RELEASES = 2,
    /* A build that is queued for this long starts to watch for another node's result. */
    WATCH_AFTER_MS = 1000
};

enum lookup_state {
    LOOKING,
    IDLE,
    PEEKING,
    PEEKING_TO_CLAIM,
    CLAIMING,
    WAITING,
    BUILDING,
    FETCHED,
    ENDED
};

static const struct state states[] = {
    [LOOKING] = {"looking", TO(IDLE) | TO(FETCHED) | TO(ENDED)},
    [IDLE] = {"idle", TO(PEEKING) | TO(CLAIMING) | TO(BUILDING) | TO(ENDED)},
    [PEEKING] = {"peeking", TO(IDLE) | TO(PEEKING_TO_CLAIM) | TO(FETCHED) | TO(ENDED)},
    [PEEKING_TO_CLAIM] = {"peeking to claim", TO(CLAIMING) | TO(FETCHED) | TO(ENDED)},
    [CLAIMING] = {"claiming", TO(WAITING) | TO(BUILDING) | TO(FETCHED) | TO(ENDED)},
    [WAITING] = {"waiting", TO(LOOKING) | TO(ENDED)},
    [BUILDING] = {"building", TO(IDLE) | TO(ENDED)},
    [FETCHED] = {"fetched", TO(ENDED)},
    [ENDED] = {"ended", 0},
};

struct remote_lookup {
    uint64_t id;
    enum lookup_state state;
    const struct remote_query *query;
    struct cluster_lease *cluster_lease;
    struct lease_watch watch;
    uv_timer_t timer;
    int64_t give_up_at; /* 0 until it first waits for another node */
    bool counted;       /* as a hit or a miss */
    int releases;       /* of the lease by other nodes, while this look-up waited */
    bool woken;         /* since the round began */

    /* During a round of requests, these belong to `job`. */
    struct thread_job job;
    struct cluster *cluster;
    struct digest key;
    const struct shared_scope *target; /* where a build's result goes, or NULL */
    struct lease_id lease_id;
    bool fetch, claim;
    int64_t begin_by; /* a round that is still queued at this time is skipped */
    enum {
        FOUND_NOTHING,
        FOUND_ENTRY,
        FOUND_BUILDER
    } found;
    bool leased;
    struct counter_deltas deltas;
    size_t source_count;
    const struct shared_scope *sources[];
};

static struct thread_group lookup_threads = {.limit = 8};

static void move(struct remote_lookup *lookup, enum lookup_state to)
{
    lookup->state = state_machine_move(states, "lookup", lookup->id, lookup->state, to);
}

static bool fetch_any(struct remote_lookup *lookup)
{
    const struct cluster *cluster = lookup->cluster;
    for (size_t i = 0; lookup->fetch && i < cluster->store_count; i++)
        for (size_t j = 0; j < lookup->source_count; j++)
            if (fetch_entry(cluster, &cluster->stores[i], lookup->sources[j], &lookup->key,
                            &lookup->deltas))
                return true;
    return false;
}

static void run_round(struct thread_job *job)
{
    struct remote_lookup *lookup = container_of(job, struct remote_lookup, job);
    if (now_ms() > lookup->begin_by || cluster_is_out_of_time()) {
        lookup->deltas.counts[COUNTER_remote_skipped]++;
        return;
    }
    if (!lookup->claim) {
        lookup->found = fetch_any(lookup) ? FOUND_ENTRY : FOUND_NOTHING;
        return;
    }
    struct remote_request take = {.kind = REMOTE_LEASE};
    if (!cluster_lease_send(lookup->cluster, &lookup->lease_id, &take, &lookup->deltas))
        return;
    lookup->leased = take.held;
    /* The last holder may have uploaded and released since the last round. */
    if (!take.held)
        lookup->found = FOUND_BUILDER;
    else if (fetch_any(lookup))
        lookup->found = FOUND_ENTRY;
}

static bool is_in_round(const struct remote_lookup *lookup)
{
    return states[lookup->state].next & TO(FETCHED);
}

static bool uses_lease(const struct remote_lookup *lookup)
{
    return lookup->fetch && lookup->query->build && lookup->target && lookup->cluster->lease_store;
}

static void start_round(struct remote_lookup *lookup)
{
    assert(is_in_round(lookup));
    uv_timer_stop(&lookup->timer);
    lookup->claim = lookup->state == CLAIMING;
    lookup->woken = false;
    lookup->leased = false;
    lookup->found = FOUND_NOTHING;
    lookup->begin_by = now_ms() + 2 * lookup->cluster->stores->timeout_ms;
    if (lookup->claim) { /* the release of an earlier claim may still be on its way */
        struct fingerprint token;
        randombytes_buf(&token, sizeof token);
        lookup->lease_id.token = hex(&token, sizeof token);
    }
    thread_job_start(&lookup_threads, &lookup->job);
}

static void on_timer(uv_timer_t *timer)
{
    struct remote_lookup *lookup = container_of(timer, struct remote_lookup, timer);
    lease_watch_start(&lookup->watch, lookup->cluster);
    move(lookup, lookup->state == WAITING ? LOOKING : PEEKING);
    start_round(lookup);
}

static void on_wake(struct lease_watch *watch, bool released)
{
    struct remote_lookup *lookup = container_of(watch, struct remote_lookup, watch);
    lookup->releases += released;
    lookup->woken = true;
    if (lookup->state == WAITING || lookup->state == IDLE)
        uv_timer_start(&lookup->timer, on_timer, 0, 0);
}

static void on_closed(uv_handle_t *handle)
{
    struct remote_lookup *lookup = container_of(handle, struct remote_lookup, timer);
    cluster_unref(lookup->cluster);
    free(lookup);
}

static void count_once(struct remote_lookup *lookup, bool hit)
{
    if (lookup->fetch && !lookup->counted)
        counters[hit ? COUNTER_remote_hits : COUNTER_remote_misses]++;
    lookup->counted = true;
}

static void become_idle(struct remote_lookup *lookup)
{
    move(lookup, IDLE);
    bool watching = lookup->watch.prev;
    if (uses_lease(lookup) && (lookup->woken || !watching))
        uv_timer_start(&lookup->timer, on_timer, watching ? 0 : WATCH_AFTER_MS, 0);
}

static void become_builder(struct remote_lookup *lookup)
{
    move(lookup, BUILDING);
    lease_watch_end(&lookup->watch);
    count_once(lookup, false);
}

static bool start_waiting(struct remote_lookup *lookup)
{
    if (lookup->found != FOUND_BUILDER || !lookup->query->wait)
        return false;
    bool first = !lookup->give_up_at;
    if (first)
        lookup->give_up_at = now_ms() + lookup->cluster->wait_ms;
    int64_t left = lookup->give_up_at - now_ms(), pause = lookup->cluster->lease_time_ms / 3 + 1;
    if (left <= 0 || (!lookup->woken && lookup->releases >= MOST_FRUITLESS_RELEASES))
        return false;
    counters[COUNTER_remote_waits] += first;
    move(lookup, WAITING);
    int64_t delay = left < pause ? left : pause;
    if (!lookup->watch.prev || lookup->woken) /* a release before the watch begins is missed */
        delay = 0;
    uv_timer_start(&lookup->timer, on_timer, delay, 0);
    return true;
}

static void answer(const struct remote_lookup *lookup, enum remote_answer answer)
{
    lookup->query->ready(lookup->query->data, answer);
}

static void after_round(struct thread_job *job)
{
    struct remote_lookup *lookup = container_of(job, struct remote_lookup, job);
    bool fetched = lookup->found == FOUND_ENTRY;
    counter_deltas_flush(&lookup->deltas);
    if (lookup->leased)
        lookup->cluster_lease =
            cluster_lease_begin(lookup->cluster, lookup->target->audience, &lookup->lease_id);
    if (fetched) {
        count_once(lookup, true);
        evict_start(NULL, NULL);
    }
    if (lookup->state == ENDED) {
        count_once(lookup, false);
        cluster_lease_end(lookup->cluster_lease, NULL);
        uv_close((uv_handle_t *)&lookup->timer, on_closed);
    } else if (fetched) {
        move(lookup, FETCHED);
        answer(lookup, REMOTE_FETCHED);
    } else if (lookup->state == LOOKING) {
        become_idle(lookup);
        answer(lookup, REMOTE_NOTHING);
    } else if (lookup->state == PEEKING) {
        become_idle(lookup);
    } else if (lookup->state == PEEKING_TO_CLAIM) {
        move(lookup, CLAIMING);
        start_round(lookup);
    } else if (start_waiting(lookup)) {
        answer(lookup, REMOTE_ELSEWHERE);
    } else {
        become_builder(lookup);
        answer(lookup, REMOTE_GO_AHEAD);
    }
}

struct remote_lookup *remote_begin(const struct remote_query *query)
{
    static uint64_t serial;
    struct cluster *cluster = cluster_current;
    if (!cluster || request_fact(query->request, FACT_PRIVATE))
        return NULL;
    struct remote_lookup *lookup =
        calloc(1, sizeof *lookup + cluster->shared_scope_count * sizeof(void *));
    if (!lookup)
        return NULL;
    for (const struct shared_scope *shared_scope = cluster->shared_scopes;
         shared_scope < cluster->shared_scopes + cluster->shared_scope_count; shared_scope++) {
        if (access_may_use(query->peer, shared_scope->scope, query->request))
            lookup->sources[lookup->source_count++] = shared_scope;
        if (!lookup->target && cluster->writable && !strcmp(shared_scope->scope, query->scope))
            lookup->target = shared_scope;
    }
    if (!lookup->source_count && !lookup->target) {
        free(lookup);
        return NULL;
    }
    if (lookup->target)
        lookup->lease_id.name = remote_index_lease_name(lookup->target->audience, query->key);
    lookup->id = ++serial;
    lookup->query = query;
    lookup->cluster = cluster_ref(cluster);
    lookup->key = *query->key;
    lookup->fetch = query->fetch;
    lookup->watch = (struct lease_watch){.lease = lookup->lease_id.name, .wake = on_wake};
    lookup->job = (struct thread_job){.run = run_round, .done = after_round};
    uv_timer_init(uv_default_loop(), &lookup->timer);
    start_round(lookup);
    return lookup;
}

bool remote_claim(struct remote_lookup *lookup)
{
    if (!lookup)
        return false;
    if (!uses_lease(lookup)) {
        become_builder(lookup);
        return false;
    }
    if (lookup->state == PEEKING) {
        move(lookup, PEEKING_TO_CLAIM);
    } else {
        move(lookup, CLAIMING);
        start_round(lookup);
    }
    return true;
}

void remote_yield(struct remote_lookup *lookup)
{
    if (!lookup)
        return;
    cluster_lease_end(lookup->cluster_lease, NULL);
    lookup->cluster_lease = NULL;
    become_idle(lookup);
}

void remote_end(struct remote_lookup *lookup, struct entry *built)
{
    if (!lookup)
        return;
    bool in_round = is_in_round(lookup); /* then after_round() frees the look-up */
    move(lookup, ENDED);
    lease_watch_end(&lookup->watch);
    if (in_round)
        return;
    count_once(lookup, false);
    if (built && (!lookup->target || strcmp(built->scope, lookup->query->scope) != 0))
        built = NULL;
    if (built && !lookup->cluster_lease)
        lookup->cluster_lease =
            cluster_lease_begin(lookup->cluster, lookup->target->audience, NULL);
    cluster_lease_end(lookup->cluster_lease, built);
    uv_close((uv_handle_t *)&lookup->timer, on_closed);
}
