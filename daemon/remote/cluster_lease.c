#include "daemon/remote/cluster_lease.h"

#include "base/container_of.h"
#include "daemon/core/log.h"
#include "daemon/core/thread_job.h"
#include "daemon/remote/upload.h"
#include "daemon/store/holds.h"

#include <assert.h>
#include <stdlib.h>
#include <uv.h>

enum {
    MOST_WAITING_UPLOADS = 512
};

/* Two groups, so that slow uploads cannot delay a renewal until the lease expires. */
static struct thread_group uploaders = {.limit = 2}, lease_keepers = {.limit = 2};

struct cluster_lease {
    struct cluster *cluster;
    const char *audience;
    struct lease_id id;
    bool leased;
    struct entry *built;
    uv_timer_t timer;
    struct thread_job renewal, ending;
    struct counter_deltas renewal_deltas, ending_deltas;
    bool renewing, lost;
    int references; /* the timer's, and a renewal's */
};

bool cluster_lease_send(const struct cluster *cluster, const struct lease_id *id,
                        struct remote_request *request, struct counter_deltas *deltas)
{
    assert(cluster->lease_store);
    request->name = id->name;
    request->body = bytes_of(id->token.text, strlen(id->token.text));
    request->lifetime = cluster->lease_time_ms;
    if (cluster_is_out_of_time())
        return false;
    return remote_store_send(cluster->lease_store, request, deltas);
}

static void unref(struct cluster_lease *lease)
{
    assert(lease->references > 0);
    lease->references--;
    if (lease->references)
        return;
    cluster_unref(lease->cluster);
    free(lease);
}

static void renew(struct thread_job *job)
{
    struct cluster_lease *lease = container_of(job, struct cluster_lease, renewal);
    struct remote_request request = {.kind = REMOTE_RENEW};
    bool answered =
        cluster_lease_send(lease->cluster, &lease->id, &request, &lease->renewal_deltas);
    lease->lost = answered && !request.held;
}

static void after_renewal(struct thread_job *job)
{
    struct cluster_lease *lease = container_of(job, struct cluster_lease, renewal);
    counter_deltas_flush(&lease->renewal_deltas);
    assert(lease->renewing);
    lease->renewing = false;
    if (lease->lost) {
        log_debug("the cluster lease %s is over", lease->id.name.text);
        uv_timer_stop(&lease->timer);
    }
    unref(lease);
}

static void on_timer(uv_timer_t *timer)
{
    struct cluster_lease *lease = container_of(timer, struct cluster_lease, timer);
    if (lease->renewing)
        return;
    lease->renewing = true;
    lease->references++;
    thread_job_start(&lease_keepers, &lease->renewal);
}

static void upload_and_release(struct thread_job *job)
{
    struct cluster_lease *lease = container_of(job, struct cluster_lease, ending);
    const struct cluster *cluster = lease->cluster;
    struct counter_deltas *deltas = &lease->ending_deltas;
    for (size_t i = 0; lease->built && i < cluster->store_count; i++) {
        if (cluster->stores[i].home)
            continue;
        bool ok = upload_entry(cluster, &cluster->stores[i], lease->audience, lease->built, deltas);
        deltas->counts[ok ? COUNTER_remote_uploads : COUNTER_remote_dropped]++;
    }
    if (lease->leased)
        cluster_lease_send(cluster, &lease->id, &(struct remote_request){.kind = REMOTE_RELEASE},
                           deltas);
}

static void on_closed(uv_handle_t *handle)
{
    unref(container_of(handle, struct cluster_lease, timer));
}

static void after_ending(struct thread_job *job)
{
    struct cluster_lease *lease = container_of(job, struct cluster_lease, ending);
    counter_deltas_flush(&lease->ending_deltas);
    if (lease->built)
        holds_release(lease->built->id, false);
    entry_unref(lease->built);
    uv_close((uv_handle_t *)&lease->timer, on_closed);
}

struct cluster_lease *cluster_lease_begin(struct cluster *cluster, const char *audience,
                                          const struct lease_id *id)
{
    struct cluster_lease *lease = malloc(sizeof *lease);
    if (!lease)
        return NULL;
    *lease = (struct cluster_lease){.cluster = cluster_ref(cluster),
                                    .audience = audience,
                                    .leased = id,
                                    .renewal = {.run = renew, .done = after_renewal},
                                    .ending = {.run = upload_and_release, .done = after_ending},
                                    .references = 1};
    uv_timer_init(uv_default_loop(), &lease->timer);
    if (id) {
        uint64_t interval = cluster->lease_time_ms / 3 + 1;
        lease->id = *id;
        uv_timer_start(&lease->timer, on_timer, interval, interval);
    }
    return lease;
}

void cluster_lease_end(struct cluster_lease *lease, struct entry *built)
{
    if (!lease)
        return;
    if (built && uploaders.waiting < MOST_WAITING_UPLOADS && holds_take(built->id))
        lease->built = entry_ref(built);
    else if (built)
        counters[COUNTER_remote_dropped]++;
    if (lease->built || lease->leased)
        thread_job_start(lease->built ? &uploaders : &lease_keepers, &lease->ending);
    else
        after_ending(&lease->ending);
}
