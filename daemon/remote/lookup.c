/* One build's look-up in the remote stores, and its wait for another node's build.
 *
 *   ──▶ LOOKING ◀──▶ WAITING     LOOKING ──▶ ANSWERED     and from each to ENDED
 */
#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/state_machine.h"
#include "daemon/core/thread_job.h"
#include "daemon/remote/cluster_lease.h"
#include "daemon/remote/remote.h"
#include "daemon/remote/traffic.h"
#include "daemon/remote/watch.h"
#include "daemon/store/evict.h"
#include "proto/request.h"

#include <stdlib.h>
#include <uv.h>

enum {
    /* A build that failed or stored nothing on two nodes is not worth taking in turns. */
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
    struct cluster_lease *tenure;
    struct watch watch;
    uv_timer_t timer;
    int64_t give_up_at;
    int releases;
    bool woken; /* since the look began */

    /* The job's, while LOOKING. */
    struct thread_job job;
    struct cluster *cluster;
    struct digest key;
    const struct shared_scope *target; /* where a build's result goes, or NULL */
    struct lease_id lease;
    bool fetch, build;
    int64_t begin_by;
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

static struct thread_group lookers = {8};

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

static void look(struct thread_job *job)
{
    struct remote_lookup *lookup = container_of(job, struct remote_lookup, job);
    if (now_ms() > lookup->begin_by || cluster_is_out_of_time()) {
        lookup->deltas.counts[COUNTER_remote_skipped]++;
        return;
    }
    struct remote_request take = {REMOTE_LEASE};
    if (fetch_any(lookup)) {
        lookup->found = FOUND_ENTRY;
    } else if (lookup->fetch && lookup->build && lookup->target && lookup->cluster->lease_store &&
               cluster_lease_send(lookup->cluster, &lookup->lease, &take, &lookup->deltas)) {
        /* The last holder may have uploaded and left between those two requests. */
        lookup->leased = take.yes;
        lookup->found = !take.yes ? FOUND_BUILDER : fetch_any(lookup) ? FOUND_ENTRY : FOUND_NOTHING;
    }
}

static void start_look(struct remote_lookup *lookup)
{
    lookup->woken = lookup->leased = false;
    lookup->found = FOUND_NOTHING;
    lookup->begin_by = now_ms() + 2 * lookup->cluster->stores->timeout;
    thread_job_start(&lookers, &lookup->job);
}

static void on_timer(uv_timer_t *timer)
{
    struct remote_lookup *lookup = container_of(timer, struct remote_lookup, timer);
    move(lookup, LOOKING);
    start_look(lookup);
}

static void on_wake(struct watch *watch, bool released)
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
    int64_t left = lookup->give_up_at - now_ms(), pause = lookup->cluster->lease_time / 3 + 1;
    if (lookup->found != FOUND_BUILDER || !lookup->query->wait || left <= 0 ||
        (!lookup->woken && lookup->releases >= MOST_FRUITLESS_RELEASES))
        return false;
    bool first = !lookup->watch.prev; /* a release before the watch began was not heard */
    counters[COUNTER_remote_waits] += first;
    move(lookup, WAITING);
    watch_start(&lookup->watch, lookup->cluster);
    uv_timer_start(&lookup->timer, on_timer,
                   first || lookup->woken ? 0
                   : left < pause         ? left
                                          : pause,
                   0);
    return true;
}

static void after_look(struct thread_job *job)
{
    struct remote_lookup *lookup = container_of(job, struct remote_lookup, job);
    bool fetched = lookup->found == FOUND_ENTRY;
    counter_deltas_flush(&lookup->deltas);
    if (lookup->state != ENDED && start_waiting(lookup))
        return;
    if (lookup->target)
        lookup->tenure = cluster_lease_begin(lookup->cluster, lookup->target->audience,
                                             lookup->leased ? &lookup->lease : NULL);
    counters[fetched ? COUNTER_remote_hits : COUNTER_remote_misses] += lookup->fetch;
    if (fetched)
        evict_start(NULL, NULL);
    if (lookup->state == ENDED) {
        cluster_lease_end(lookup->tenure, NULL);
        uv_close((uv_handle_t *)&lookup->timer, on_closed);
        return;
    }
    watch_end(&lookup->watch);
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
        lookup->lease =
            (struct lease_id){object_named(lookup->target->audience, query->key, LEASE_SUFFIX),
                              hex(&token, sizeof token)};
    lookup->id = ++serial;
    lookup->query = query;
    lookup->cluster = cluster_ref(cluster);
    lookup->key = *query->key;
    lookup->fetch = query->fetch;
    lookup->build = query->build;
    lookup->give_up_at = now_ms() + cluster->wait;
    lookup->watch = (struct watch){lookup->lease.name, on_wake};
    lookup->job = (struct thread_job){look, after_look};
    uv_timer_init(uv_default_loop(), &lookup->timer);
    start_look(lookup);
    return lookup;
}

void remote_end(struct remote_lookup *lookup, struct entry *built)
{
    if (!lookup)
        return;
    bool looking = lookup->state == LOOKING; /* then after_look() does the rest */
    move(lookup, ENDED);
    watch_end(&lookup->watch);
    if (looking)
        return;
    cluster_lease_end(lookup->tenure,
                      built && !strcmp(built->scope, lookup->query->scope) ? built : NULL);
    uv_close((uv_handle_t *)&lookup->timer, on_closed);
}
