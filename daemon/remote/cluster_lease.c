#include "daemon/remote/cluster_lease.h"

#include "base/container_of.h"
#include "daemon/core/log.h"
#include "daemon/core/thread_job.h"
#include "daemon/remote/traffic.h"
#include "daemon/store/holds.h"

#include <stdlib.h>
#include <uv.h>

enum {
    MOST_WAITING_UPLOADS = 512
};

/* Apart, so that no upload can make a lease expire. */
static struct thread_group uploaders = {2}, keepers = {2};

struct cluster_lease {
    struct cluster *cluster;
    const char *audience;
    struct lease_id lease;
    bool leased;
    struct entry *built;
    uv_timer_t timer;
    struct thread_job renewal, ending;
    struct counter_deltas renewal_deltas, ending_deltas;
    bool renewing, lost;
    int references; /* the timer's, and a renewal's */
};

bool cluster_lease_send(const struct cluster *cluster, const struct lease_id *lease,
                        struct remote_request *request, struct counter_deltas *deltas)
{
    request->name = lease->name;
    request->body = bytes_of(lease->token.text, strlen(lease->token.text));
    request->lifetime = cluster->lease_time;
    return !cluster_is_out_of_time() && remote_store_send(cluster->lease_store, request, deltas);
}

static void unref(struct cluster_lease *tenure)
{
    if (--tenure->references)
        return;
    cluster_unref(tenure->cluster);
    free(tenure);
}

static void renew(struct thread_job *job)
{
    struct cluster_lease *tenure = container_of(job, struct cluster_lease, renewal);
    struct remote_request request = {REMOTE_RENEW};
    tenure->lost =
        cluster_lease_send(tenure->cluster, &tenure->lease, &request, &tenure->renewal_deltas) &&
        !request.yes;
}

static void after_renewal(struct thread_job *job)
{
    struct cluster_lease *tenure = container_of(job, struct cluster_lease, renewal);
    counter_deltas_flush(&tenure->renewal_deltas);
    tenure->renewing = false;
    if (tenure->lost) {
        log_debug("the cluster lease %s is over", tenure->lease.name.text);
        uv_timer_stop(&tenure->timer);
    }
    unref(tenure);
}

static void on_timer(uv_timer_t *timer)
{
    struct cluster_lease *tenure = container_of(timer, struct cluster_lease, timer);
    if (tenure->renewing)
        return;
    tenure->renewing = true;
    tenure->references++;
    thread_job_start(&keepers, &tenure->renewal);
}

static void finish(struct thread_job *job)
{
    struct cluster_lease *tenure = container_of(job, struct cluster_lease, ending);
    const struct cluster *cluster = tenure->cluster;
    struct counter_deltas *deltas = &tenure->ending_deltas;
    for (size_t i = 0; tenure->built && i < cluster->store_count; i++) {
        bool ok =
            upload_entry(cluster, &cluster->stores[i], tenure->audience, tenure->built, deltas);
        deltas->counts[ok ? COUNTER_remote_uploads : COUNTER_remote_dropped]++;
    }
    if (tenure->leased)
        cluster_lease_send(cluster, &tenure->lease, &(struct remote_request){REMOTE_RELEASE},
                           deltas);
}

static void on_closed(uv_handle_t *handle)
{
    unref(container_of(handle, struct cluster_lease, timer));
}

static void after_finishing(struct thread_job *job)
{
    struct cluster_lease *tenure = container_of(job, struct cluster_lease, ending);
    counter_deltas_flush(&tenure->ending_deltas);
    if (tenure->built)
        holds_release(tenure->built->id, false);
    entry_unref(tenure->built);
    uv_close((uv_handle_t *)&tenure->timer, on_closed);
}

struct cluster_lease *cluster_lease_begin(struct cluster *cluster, const char *audience,
                                          const struct lease_id *lease)
{
    struct cluster_lease *tenure = malloc(sizeof *tenure);
    if (!tenure)
        return NULL;
    *tenure = (struct cluster_lease){cluster_ref(cluster),
                                     audience,
                                     .leased = lease,
                                     .renewal = {renew, after_renewal},
                                     .ending = {finish, after_finishing},
                                     .references = 1};
    uv_timer_init(uv_default_loop(), &tenure->timer);
    if (lease) {
        uint64_t interval = cluster->lease_time / 3 + 1;
        tenure->lease = *lease;
        uv_timer_start(&tenure->timer, on_timer, interval, interval);
    }
    return tenure;
}

void cluster_lease_end(struct cluster_lease *tenure, struct entry *built)
{
    if (!tenure)
        return;
    if (built && uploaders.waiting < MOST_WAITING_UPLOADS && holds_take(built->id))
        tenure->built = entry_ref(built);
    else if (built)
        counters[COUNTER_remote_dropped]++;
    if (tenure->built || tenure->leased)
        thread_job_start(tenure->built ? &uploaders : &keepers, &tenure->ending);
    else
        after_finishing(&tenure->ending);
}
