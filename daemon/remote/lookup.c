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

enum claim_state {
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
    enum claim_state state;
    const struct remote_query *query;
    struct tenure *tenure;
    struct watch watch;
    uv_timer_t timer;
    int64_t give_up_at;
    int releases;
    bool woken; /* since the look began */

    /* The errand's, while LOOKING. */
    struct thread_job errand;
    struct cluster *cluster;
    struct digest key;
    const struct share *target; /* where a build's result goes, or NULL */
    struct lease lease;
    bool fetch, build;
    int64_t begin_by;
    enum {
        FOUND_NOTHING,
        FOUND_ENTRY,
        FOUND_BUILDER
    } found;
    bool leased;
    struct tally_sheet sheet;
    size_t source_count;
    const struct share *sources[];
};

static struct thread_group lookers = {8};

static void move(struct remote_lookup *claim, enum claim_state to)
{
    claim->state = state_machine_move(states, "claim", claim->id, claim->state, to);
}

static bool fetch_any(struct remote_lookup *claim)
{
    const struct cluster *cluster = claim->cluster;
    for (size_t i = 0; claim->fetch && i < cluster->depot_count; i++)
        for (size_t j = 0; j < claim->source_count; j++)
            if (traffic_fetch(cluster, &cluster->depots[i], claim->sources[j], &claim->key,
                              &claim->sheet))
                return true;
    return false;
}

static void look(struct thread_job *errand)
{
    struct remote_lookup *claim = container_of(errand, struct remote_lookup, errand);
    if (now_ms() > claim->begin_by || cluster_is_out_of_time()) {
        claim->sheet.counts[COUNTER_remote_skipped]++;
        return;
    }
    struct request take = {REQUEST_LEASE};
    if (fetch_any(claim)) {
        claim->found = FOUND_ENTRY;
    } else if (claim->fetch && claim->build && claim->target && claim->cluster->arbiter &&
               lease_ask(claim->cluster, &claim->lease, &take, &claim->sheet)) {
        /* The last holder may have uploaded and left between those two requests. */
        claim->leased = take.yes;
        claim->found = !take.yes ? FOUND_BUILDER : fetch_any(claim) ? FOUND_ENTRY : FOUND_NOTHING;
    }
}

static void start_look(struct remote_lookup *claim)
{
    claim->woken = claim->leased = false;
    claim->found = FOUND_NOTHING;
    claim->begin_by = now_ms() + 2 * claim->cluster->depots->timeout;
    thread_job_start(&lookers, &claim->errand);
}

static void on_timer(uv_timer_t *timer)
{
    struct remote_lookup *claim = container_of(timer, struct remote_lookup, timer);
    move(claim, LOOKING);
    start_look(claim);
}

static void on_wake(struct watch *watch, bool released)
{
    struct remote_lookup *claim = container_of(watch, struct remote_lookup, watch);
    claim->releases += released;
    claim->woken = true;
    if (claim->state == WAITING)
        uv_timer_start(&claim->timer, on_timer, 0, 0);
}

static void on_closed(uv_handle_t *handle)
{
    struct remote_lookup *claim = container_of(handle, struct remote_lookup, timer);
    cluster_unref(claim->cluster);
    free(claim);
}

static bool start_waiting(struct remote_lookup *claim)
{
    int64_t left = claim->give_up_at - now_ms(), pause = claim->cluster->lease_time / 3 + 1;
    if (claim->found != FOUND_BUILDER || !claim->query->wait || left <= 0 ||
        (!claim->woken && claim->releases >= MOST_FRUITLESS_RELEASES))
        return false;
    bool first = !claim->watch.prev; /* a release before the watch began was not heard */
    counters[COUNTER_remote_waits] += first;
    move(claim, WAITING);
    watch_start(&claim->watch, claim->cluster);
    uv_timer_start(&claim->timer, on_timer,
                   first || claim->woken ? 0
                   : left < pause        ? left
                                         : pause,
                   0);
    return true;
}

static void after_look(struct thread_job *errand)
{
    struct remote_lookup *claim = container_of(errand, struct remote_lookup, errand);
    bool fetched = claim->found == FOUND_ENTRY;
    tally_sheet_add(&claim->sheet);
    if (claim->state != ENDED && start_waiting(claim))
        return;
    if (claim->target)
        claim->tenure = tenure_begin(claim->cluster, claim->target->audience,
                                     claim->leased ? &claim->lease : NULL);
    counters[fetched ? COUNTER_remote_hits : COUNTER_remote_misses] += claim->fetch;
    if (fetched)
        evict_start(NULL, NULL);
    if (claim->state == ENDED) {
        tenure_end(claim->tenure, NULL);
        uv_close((uv_handle_t *)&claim->timer, on_closed);
        return;
    }
    watch_end(&claim->watch);
    move(claim, ANSWERED);
    claim->query->ready(claim->query->data, fetched);
}

struct remote_lookup *remote_begin(const struct remote_query *query)
{
    static uint64_t serial;
    struct cluster *cluster = cluster_now;
    if (!cluster || request_fact(query->request, FACT_PRIVATE))
        return NULL;
    struct remote_lookup *claim = calloc(1, sizeof *claim + cluster->share_count * sizeof(void *));
    if (!claim)
        return NULL;
    for (const struct share *share = cluster->shares;
         share < cluster->shares + cluster->share_count; share++) {
        if (access_may_use(query->peer, share->scope, query->request))
            claim->sources[claim->source_count++] = share;
        if (!claim->target && cluster->writable && !strcmp(share->scope, query->scope))
            claim->target = share;
    }
    if (!claim->source_count && !claim->target) {
        free(claim);
        return NULL;
    }
    struct fingerprint token;
    randombytes_buf(&token, sizeof token);
    if (claim->target)
        claim->lease =
            (struct lease){object_named(claim->target->audience, query->key, LEASE_SUFFIX),
                           hex(&token, sizeof token)};
    claim->id = ++serial;
    claim->query = query;
    claim->cluster = cluster_ref(cluster);
    claim->key = *query->key;
    claim->fetch = query->fetch;
    claim->build = query->build;
    claim->give_up_at = now_ms() + cluster->wait;
    claim->watch = (struct watch){claim->lease.name, on_wake};
    claim->errand = (struct thread_job){look, after_look};
    uv_timer_init(uv_default_loop(), &claim->timer);
    start_look(claim);
    return claim;
}

void remote_end(struct remote_lookup *claim, struct entry *built)
{
    if (!claim)
        return;
    bool looking = claim->state == LOOKING; /* then after_look() does the rest */
    move(claim, ENDED);
    watch_end(&claim->watch);
    if (looking)
        return;
    tenure_end(claim->tenure, built && !strcmp(built->scope, claim->query->scope) ? built : NULL);
    uv_close((uv_handle_t *)&claim->timer, on_closed);
}
