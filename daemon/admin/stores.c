/* The method "stores". */
#include "base/container_of.h"
#include "daemon/admin/call.h"
#include "daemon/core/settings.h"
#include "daemon/core/thread_job.h"
#include "daemon/remote/cluster.h"
#include "daemon/remote/stores/probe.h"

/* While `job` runs, the call's arena is its alone. */
struct stores_call {
    struct thread_job job;
    struct admin_call *call;
    struct cluster *cluster;
    Admin__Stores reply;
};

static char *problem_text(struct arena *arena, const struct error *error)
{
    return arena_strdup(arena, error->code ? error->message : "");
}

static Admin__StoreTrial *try_store(struct stores_call *state, struct remote_store *store)
{
    static const Admin__StoreTrial__Kind kinds[] = {
        [REMOTE_URL_REDIS] = ADMIN__STORE_TRIAL__KIND__REDIS,
        [REMOTE_URL_S3] = ADMIN__STORE_TRIAL__KIND__S3,
        [REMOTE_URL_HTTP] = ADMIN__STORE_TRIAL__KIND__HTTP,
        [REMOTE_URL_FOLDER] = ADMIN__STORE_TRIAL__KIND__FOLDER};
    struct arena *arena = &state->call->arena;
    Admin__StoreTrial *trial = call_message(state->call, &admin__store_trial__descriptor);
    if (!trial)
        return NULL;
    struct probe_result result;
    probe_store(store, state->reply.writable, store == state->cluster->lease_store, &result);
    trial->url = arena_strdup(arena, store->url.name);
    trial->kind = kinds[store->url.kind];
    trial->read_us = result.read_us;
    trial->read_problem = problem_text(arena, &result.read);
    trial->write_problem = problem_text(arena, &result.write);
    trial->delete_problem = problem_text(arena, &result.delete);
    trial->lease_problem = problem_text(arena, &result.lease);
    return trial;
}

static void try_stores(struct thread_job *job)
{
    struct stores_call *state = container_of(job, struct stores_call, job);
    for (size_t i = 0; i < state->cluster->store_count && !cluster_is_out_of_time(); i++) {
        struct remote_store *store = &state->cluster->stores[i];
        Admin__StoreTrial *trial = store->home ? NULL : try_store(state, store);
        if (trial)
            ARENA_PUSH(&state->call->arena, state->reply.trials, state->reply.n_trials, trial);
    }
}

static void send_reply(struct thread_job *job)
{
    struct stores_call *state = container_of(job, struct stores_call, job);
    cluster_unref(state->cluster);
    call_reply(state->call, &state->reply.base, NULL);
}

void call_stores(struct admin_call *call, const Admin__Empty *body)
{
    static struct thread_group probes = {.limit = 2};
    (void)body;
    struct stores_call *state = arena_alloc(&call->arena, sizeof *state);
    if (!state) {
        call_reply(call, NULL, NULL);
        return;
    }
    *state = (struct stores_call){
        .job = {.run = try_stores, .done = send_reply}, .call = call, .reply = ADMIN__STORES__INIT};
    state->reply.configured = (uint32_t)settings->remote.count;
    state->reply.switched_off = settings->remote.count && !cluster_current;
    state->reply.writable = !settings->remote_read_only;
    if (!settings->remote.count || !cluster_current || !call->peer.administrator) {
        send_reply(&state->job);
        return;
    }
    state->cluster = cluster_ref(cluster_current);
    thread_job_start(&probes, &state->job);
}
