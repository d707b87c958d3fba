/* One build's look-up in the remote stores, its claim to the cluster's lease, and its wait for
 * another node's build.
 *
 *   ──▶ LOOKING ──▶ IDLE ◀──▶ PEEKING        IDLE and PEEKING last while the build is queued
 *          ▲         │ ▲────────────┐
 *          │         ▼              │ remote_yield()
 *       WAITING ◀─ CLAIMING ──▶ BUILDING
 *
 * LOOKING, PEEKING and CLAIMING each run one round of requests, and lead to FOUND if that brings
 * a record. A prefetch may stand in for the first round. PEEKING_TO_CLAIM is PEEKING with a claim
 * to follow. Every state leads to ENDED. */
#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/state_machine.h"
#include "daemon/core/thread_job.h"
#include "daemon/remote/cluster_lease.h"
#include "daemon/remote/lease_watch.h"
#include "daemon/remote/prefetch.h"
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
    FOUND,
    ENDED
};

static const struct state states[] = {
    [LOOKING] = {"looking", TO(IDLE) | TO(FOUND) | TO(ENDED)},
    [IDLE] = {"idle", TO(PEEKING) | TO(CLAIMING) | TO(BUILDING) | TO(ENDED)},
    [PEEKING] = {"peeking", TO(IDLE) | TO(PEEKING_TO_CLAIM) | TO(FOUND) | TO(ENDED)},
    [PEEKING_TO_CLAIM] = {"peeking to claim", TO(CLAIMING) | TO(FOUND) | TO(ENDED)},
    [CLAIMING] = {"claiming", TO(WAITING) | TO(BUILDING) | TO(FOUND) | TO(ENDED)},
    [WAITING] = {"waiting", TO(LOOKING) | TO(ENDED)},
    [BUILDING] = {"building", TO(IDLE) | TO(ENDED)},
    [FOUND] = {"found", TO(ENDED)},
    [ENDED] = {"ended", 0},
};

struct remote_lookup {
    uint64_t id;
    enum lookup_state state;
    const struct remote_query *query;
    struct cluster_lease *cluster_lease;
    struct lease_watch watch;
    struct remote_wait prefetch;
    uv_timer_t timer;
    int64_t give_up_at; /* 0 until it first waits for another node */
    bool counted;       /* as a miss, or it has found something */
    int releases;       /* of the lease by other nodes, while this look-up waited */
    bool woken;         /* since the round began */

    /* During a round of requests, these belong to `job`. */
    struct thread_job job;
    struct cluster *cluster;
    struct digest key;
    const struct shared_scope *target; /* where a build's result goes, or NULL */
    struct lease_id lease_id;
    bool fetch, claim;
    struct sources sources;
    struct remote_tried tried;
    struct remote_entries found;
    bool leased, leased_elsewhere;
    struct counter_deltas deltas;
    struct arena arena;
};

static struct thread_group lookup_threads = {.limit = 8};

static void move(struct remote_lookup *lookup, enum lookup_state to)
{
    lookup->state = state_machine_move(states, "lookup", lookup->id, lookup->state, to);
}

/* A round that has waited long for a thread is still run. Skipping it would cost a second build in
 * the cluster, and the requests to a store that fails end at once during its back-off. */
static void run_round(struct thread_job *job)
{
    struct remote_lookup *lookup = container_of(job, struct remote_lookup, job);
    if (lookup->claim) {
        struct remote_request take = {.kind = REMOTE_LEASE};
        if (!cluster_lease_send(lookup->cluster, &lookup->lease_id, &take, &lookup->deltas))
            return;
        lookup->leased = take.held;
        lookup->leased_elsewhere = !take.held;
    }
    /* After a claim, too: a node may have uploaded since the last round, and one that holds the
     * lease now may only be about to find that out. */
    if (lookup->fetch)
        remote_entries_read(&lookup->found, lookup->cluster, lookup->sources, &lookup->key,
                            lookup->tried, &lookup->deltas);
}

static bool is_in_round(const struct remote_lookup *lookup)
{
    return states[lookup->state].next & TO(FOUND);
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
    lookup->leased_elsewhere = false;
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
    remote_entries_free(&lookup->found);
    cluster_unref(lookup->cluster);
    arena_free(&lookup->arena);
    free(lookup);
}

static void count_miss_once(struct remote_lookup *lookup)
{
    if (lookup->fetch && !lookup->counted)
        counters[COUNTER_remote_misses]++;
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
    count_miss_once(lookup);
}

static bool start_waiting(struct remote_lookup *lookup)
{
    if (!lookup->leased_elsewhere || !lookup->query->wait)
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

static void end_round(struct remote_lookup *lookup)
{
    lookup->counted |= lookup->found.count > 0;
    if (lookup->state == ENDED) {
        count_miss_once(lookup);
        cluster_lease_end(lookup->cluster_lease, NULL);
        uv_close((uv_handle_t *)&lookup->timer, on_closed);
    } else if (lookup->found.count) {
        move(lookup, FOUND);
        answer(lookup, REMOTE_FOUND);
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

static void after_round(struct thread_job *job)
{
    struct remote_lookup *lookup = container_of(job, struct remote_lookup, job);
    counter_deltas_flush(&lookup->deltas);
    remote_entries_adopt(&lookup->found, lookup->cluster);
    if (lookup->leased)
        lookup->cluster_lease =
            cluster_lease_begin(lookup->cluster, lookup->target->audience, &lookup->lease_id);
    end_round(lookup);
}

static void on_first_round_spared(uv_timer_t *timer)
{
    end_round(container_of(timer, struct remote_lookup, timer));
}

/* Before a build, a miss is not taken from a prefetch: one more request costs much less. */
static bool take_prefetched(struct remote_lookup *lookup)
{
    struct prefetched prefetched = prefetch_take(lookup->query->peer, &lookup->key);
    for (size_t i = 0; prefetched.entries && i < prefetched.entries->count; i++)
        if (!remote_entry_was_tried(prefetched.entries->items[i], lookup->tried))
            remote_entries_add(&lookup->found, prefetched.entries->items[i]);
    return lookup->found.count || (prefetched.missed_again && !lookup->query->build);
}

static void start_first_round(struct remote_wait *prefetch)
{
    struct remote_lookup *lookup = container_of(prefetch, struct remote_lookup, prefetch);
    if (lookup->state == ENDED || (lookup->fetch && take_prefetched(lookup)))
        uv_timer_start(&lookup->timer, on_first_round_spared, 0, 0);
    else
        start_round(lookup);
}

static const struct shared_scope *find_target(const struct cluster *cluster, const char *scope)
{
    for (size_t i = 0; cluster->writable && i < cluster->shared_scope_count; i++) {
        const struct shared_scope *shared_scope = &cluster->shared_scopes[i];
        if (!shared_scope->home && !strcmp(shared_scope->scope, scope))
            return shared_scope;
    }
    return NULL;
}

/* Copies what a round needs of the query, which may end first. NULL if no store is concerned. */
static struct remote_lookup *new_lookup(struct cluster *cluster, const struct remote_query *query)
{
    struct remote_lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup)
        return NULL;
    lookup->sources = sources_of(cluster, query->peer, &lookup->arena);
    lookup->target = find_target(cluster, query->scope);
    for (size_t i = 0; i < query->tried.count; i++)
        ARENA_PUSH(&lookup->arena, lookup->tried.digests, lookup->tried.count,
                   query->tried.digests[i]);
    if (lookup->arena.failed || (!lookup->sources.count && !lookup->target)) {
        arena_free(&lookup->arena);
        free(lookup);
        return NULL;
    }
    lookup->cluster = cluster_ref(cluster);
    lookup->key = *query->key;
    lookup->fetch = query->fetch;
    return lookup;
}

struct remote_lookup *remote_begin(const struct remote_query *query)
{
    static uint64_t serial;
    if (!cluster_current || request_fact(query->request, FACT_PRIVATE))
        return NULL;
    struct remote_lookup *lookup = new_lookup(cluster_current, query);
    if (!lookup)
        return NULL;
    if (lookup->target)
        lookup->lease_id.name = remote_index_lease_name(lookup->target->audience, query->key);
    lookup->id = ++serial;
    lookup->query = query;
    lookup->watch = (struct lease_watch){.lease = lookup->lease_id.name, .wake = on_wake};
    lookup->prefetch.done = start_first_round;
    lookup->job = (struct thread_job){.run = run_round, .done = after_round};
    uv_timer_init(uv_default_loop(), &lookup->timer);
    if (!query->fetch || !prefetch_await(&lookup->prefetch, query->peer, query->key))
        start_first_round(&lookup->prefetch);
    return lookup;
}

const struct remote_entries *remote_found(const struct remote_lookup *lookup)
{
    assert(lookup->state == FOUND);
    return &lookup->found;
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
    bool in_round = is_in_round(lookup); /* then end_round() frees the look-up */
    move(lookup, ENDED);
    lease_watch_end(&lookup->watch);
    if (in_round)
        return;
    count_miss_once(lookup);
    if (built && (!lookup->target || strcmp(built->scope, lookup->query->scope) != 0))
        built = NULL;
    if (built && !lookup->cluster_lease)
        lookup->cluster_lease =
            cluster_lease_begin(lookup->cluster, lookup->target->audience, NULL);
    cluster_lease_end(lookup->cluster_lease, built);
    uv_close((uv_handle_t *)&lookup->timer, on_closed);
}
