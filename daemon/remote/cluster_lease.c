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

struct tenure {
    struct cluster *cluster;
    const char *audience;
    struct lease lease;
    bool leased;
    struct entry *built;
    uv_timer_t timer;
    struct thread_job renewal, ending;
    struct tally_sheet renewal_sheet, ending_sheet;
    bool renewing, lost;
    int references; /* the timer's, and a renewal's */
};

bool lease_ask(const struct cluster *cluster, const struct lease *lease, struct request *request,
               struct tally_sheet *sheet)
{
    request->name = lease->name;
    request->body = bytes_of(lease->token.text, strlen(lease->token.text));
    request->lifetime = cluster->lease_time;
    return !cluster_is_out_of_time() && depot_ask(cluster->arbiter, request, sheet);
}

static void unref(struct tenure *tenure)
{
    if (--tenure->references)
        return;
    cluster_unref(tenure->cluster);
    free(tenure);
}

static void renew(struct thread_job *errand)
{
    struct tenure *tenure = container_of(errand, struct tenure, renewal);
    struct request request = {REQUEST_RENEW};
    tenure->lost = lease_ask(tenure->cluster, &tenure->lease, &request, &tenure->renewal_sheet) &&
                   !request.yes;
}

static void after_renewal(struct thread_job *errand)
{
    struct tenure *tenure = container_of(errand, struct tenure, renewal);
    tally_sheet_add(&tenure->renewal_sheet);
    tenure->renewing = false;
    if (tenure->lost) {
        log_debug("the cluster lease %s is over", tenure->lease.name.text);
        uv_timer_stop(&tenure->timer);
    }
    unref(tenure);
}

static void on_timer(uv_timer_t *timer)
{
    struct tenure *tenure = container_of(timer, struct tenure, timer);
    if (tenure->renewing)
        return;
    tenure->renewing = true;
    tenure->references++;
    thread_job_start(&keepers, &tenure->renewal);
}

static void finish(struct thread_job *errand)
{
    struct tenure *tenure = container_of(errand, struct tenure, ending);
    const struct cluster *cluster = tenure->cluster;
    struct tally_sheet *sheet = &tenure->ending_sheet;
    for (size_t i = 0; tenure->built && i < cluster->depot_count; i++) {
        bool ok =
            traffic_upload(cluster, &cluster->depots[i], tenure->audience, tenure->built, sheet);
        sheet->counts[ok ? COUNTER_remote_uploads : COUNTER_remote_dropped]++;
    }
    if (tenure->leased)
        lease_ask(cluster, &tenure->lease, &(struct request){REQUEST_RELEASE}, sheet);
}

static void on_closed(uv_handle_t *handle)
{
    unref(container_of(handle, struct tenure, timer));
}

static void after_finishing(struct thread_job *errand)
{
    struct tenure *tenure = container_of(errand, struct tenure, ending);
    tally_sheet_add(&tenure->ending_sheet);
    if (tenure->built)
        holds_release(tenure->built->id, false);
    entry_unref(tenure->built);
    uv_close((uv_handle_t *)&tenure->timer, on_closed);
}

struct tenure *tenure_begin(struct cluster *cluster, const char *audience,
                            const struct lease *lease)
{
    struct tenure *tenure = malloc(sizeof *tenure);
    if (!tenure)
        return NULL;
    *tenure = (struct tenure){cluster_ref(cluster),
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

void tenure_end(struct tenure *tenure, struct entry *built)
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
