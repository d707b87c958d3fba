/* One build's look-up in the remote stores, and its wait for another node's build.
 *
 *   ──▶ LOOKING ◀──▶ WAITING     LOOKING ──▶ ANSWERED     and from each to ENDED
 */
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
    MOST_FRUITLESS_RELEASES = 2
};

enum lookup_state {
    LOOKING,
    WAITING,
    ANSWERED,
    ENDED
};

static const struct state states[] = {
    [LOOKING] = {"looking", TO(WAITING) | TO(ANSWERED) | TO(ENDED)},
    [WAITING] = {"waiting", TO(LOOKING) | TO(ENDED)},
    [ANSWERED] = {"answered", TO(ENDED)},
    [ENDED] = {"ended", 0},
};

struct remote_lookup {
    uint64_t id;
    enum lookup_state state;
    const struct remote_query *query;
    struct cluster_lease *cluster_lease;
    struct lease_watch watch;
    uv_timer_t timer;
    int64_t give_up_at;
    int releases; /* of the lease by other nodes, while this look-up waited */
    bool woken;   /* since the round began */

    /* While LOOKING, these belong to `job`, which runs one round of requests. */
    struct thread_job job;
    struct cluster *cluster;
    struct digest key;
    const struct shared_scope *target; /* where a build's result goes, or NULL */
    struct lease_id lease_id;
    bool fetch, build;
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
    if (fetch_any(lookup)) {
        lookup->found = FOUND_ENTRY;
        return;
    }
    if (!lookup->fetch || !lookup->build || !lookup->target || !lookup->cluster->lease_store)
        return;
    struct remote_request take = {.kind = REMOTE_LEASE};
    if (!cluster_lease_send(lookup->cluster, &lookup->lease_id, &take, &lookup->deltas))
        return;
    lookup->leased = take.held;
    /* The last holder may have uploaded and released between the fetch and the lease request. */
    if (!take.held)
        lookup->found = FOUND_BUILDER;
    else if (fetch_any(lookup))
        lookup->found = FOUND_ENTRY;
}

static void start_round(struct remote_lookup *lookup)
{
    assert(lookup->state == LOOKING);
    lookup->woken = false;
    lookup->leased = false;
    lookup->found = FOUND_NOTHING;
    lookup->begin_by = now_ms() + 2 * lookup->cluster->stores->timeout_ms;
    thread_job_start(&lookup_threads, &lookup->job);
}

static void on_timer(uv_timer_t *timer)
{
    struct remote_lookup *lookup = container_of(timer, struct remote_lookup, timer);
    move(lookup, LOOKING);
    start_round(lookup);
}

static void on_wake(struct lease_watch *watch, bool released)
{
    struct remote_lookup *lookup = container_of(watch, struct remote_lookup, watch);
    lookup->releases += released;
    lookup->woken = true;
    if (lookup->state == WAITING)
        uv_timer_start(&lookup->timer, on_timer, 0, 0);
}

static void on_closed(uv_handle_t *handle)
{
    struct remote_lookup *lookup = container_of(handle, struct remote_lookup, timer);
    cluster_unref(lookup->cluster);
    free(lookup);
}

static bool start_waiting(struct remote_lookup *lookup)
{
    int64_t left = lookup->give_up_at - now_ms(), pause = lookup->cluster->lease_time_ms / 3 + 1;
    if (lookup->found != FOUND_BUILDER || !lookup->query->wait || left <= 0 ||
        (!lookup->woken && lookup->releases >= MOST_FRUITLESS_RELEASES))
        return false;
    bool first = !lookup->watch.prev; /* a release before the watch began was missed */
    counters[COUNTER_remote_waits] += first;
    move(lookup, WAITING);
    lease_watch_start(&lookup->watch, lookup->cluster);
    int64_t delay = left < pause ? left : pause;
    if (first || lookup->woken)
        delay = 0;
    uv_timer_start(&lookup->timer, on_timer, delay, 0);
    return true;
}

static void after_round(struct thread_job *job)
{
    struct remote_lookup *lookup = container_of(job, struct remote_lookup, job);
    assert(lookup->state == LOOKING || lookup->state == ENDED);
    bool fetched = lookup->found == FOUND_ENTRY;
    counter_deltas_flush(&lookup->deltas);
    if (lookup->state != ENDED && start_waiting(lookup))
        return;
    if (lookup->target)
        lookup->cluster_lease = cluster_lease_begin(lookup->cluster, lookup->target->audience,
                                                    lookup->leased ? &lookup->lease_id : NULL);
    counters[fetched ? COUNTER_remote_hits : COUNTER_remote_misses] += lookup->fetch;
    if (fetched)
        evict_start(NULL, NULL);
    if (lookup->state == ENDED) {
        cluster_lease_end(lookup->cluster_lease, NULL);
        uv_close((uv_handle_t *)&lookup->timer, on_closed);
        return;
    }
    lease_watch_end(&lookup->watch);
    move(lookup, ANSWERED);
    lookup->query->ready(lookup->query->data, fetched);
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
    struct fingerprint token;
    randombytes_buf(&token, sizeof token);
    if (lookup->target)
        lookup->lease_id =
            (struct lease_id){.name = remote_index_lease_name(lookup->target->audience, query->key),
                              .token = hex(&token, sizeof token)};
    lookup->id = ++serial;
    lookup->query = query;
    lookup->cluster = cluster_ref(cluster);
    lookup->key = *query->key;
    lookup->fetch = query->fetch;
    lookup->build = query->build;
    lookup->give_up_at = now_ms() + cluster->wait_ms;
    lookup->watch = (struct lease_watch){.lease = lookup->lease_id.name, .wake = on_wake};
    lookup->job = (struct thread_job){.run = run_round, .done = after_round};
    uv_timer_init(uv_default_loop(), &lookup->timer);
    start_round(lookup);
    return lookup;
}

void remote_end(struct remote_lookup *lookup, struct entry *built)
{
    if (!lookup)
        return;
    bool looking = lookup->state == LOOKING; /* then after_round() frees the look-up */
    move(lookup, ENDED);
    lease_watch_end(&lookup->watch);
    if (looking)
        return;
    cluster_lease_end(lookup->cluster_lease,
                      built && !strcmp(built->scope, lookup->query->scope) ? built : NULL);
    uv_close((uv_handle_t *)&lookup->timer, on_closed);
}
