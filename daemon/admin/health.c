/* The method "health". */
#include "base/container_of.h"
#include "daemon/admin/call.h"
#include "daemon/core/counters.h"
#include "daemon/core/settings.h"
#include "daemon/home/home.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/copy_up.h"
#include "proto/disk.h"

#include <unistd.h>
#include <uv.h>

struct health_call {
    uv_work_t work;
    struct admin_call *call;
    Admin__Disk disk;
};

static void inspect_disk(uv_work_t *work)
{
    struct health_call *state = container_of(work, struct health_call, work);
    state->disk = disk_inspect(&state->call->arena, cache_dir_root());
}

/* NULL if memory ran out. */
static Admin__OtherFolder *other_folder(struct admin_call *call, const char *path,
                                        const char *problem)
{
    Admin__OtherFolder *folder = call_message(call, &admin__other_folder__descriptor);
    if (folder) {
        folder->folder = (char *)path;
        folder->problem = (char *)problem;
    }
    return folder;
}

static void add_other_folders(struct admin_call *call, Admin__Health *health)
{
    const struct home_folder *home = home_in_use();
    if (*home->path)
        health->home_store =
            other_folder(call, home->path, home->usable ? "" : home->problem.message);
    if (health->home_store)
        health->home_store->writable = home->writable;
    size_t count;
    const struct lower_report *reports = copy_up_reports(&count);
    for (size_t i = 0; i < count; i++) {
        Admin__OtherFolder *folder = other_folder(call, reports[i].folder, reports[i].problem);
        if (folder)
            ARENA_PUSH(&call->arena, health->lower_stores, health->n_lower_stores, folder);
    }
}

static void send_reply(void *data)
{
    struct health_call *state = data;
    Admin__Health health = ADMIN__HEALTH__INIT;
    health.release = KERNCACHE_VERSION;
    health.pid = getpid();
    health.uid = geteuid();
    health.disk = &state->disk;
    health.min_free = settings->min_free;
    health.sandbox_problem = (char *)access_sandbox_problem();
    health.one_user = access_serves_one_user();
    health.untraced_builds = uncached_counters[REASON_NO_TRACING];
    add_other_folders(state->call, &health);
    call_reply(state->call, &health.base, NULL);
}

static void after_inspecting(uv_work_t *work, int status)
{
    (void)status;
    copy_up_await_search(send_reply, container_of(work, struct health_call, work));
}

void call_health(struct admin_call *call, const Admin__Empty *body)
{
    (void)body;
    struct health_call *state = arena_alloc(&call->arena, sizeof *state);
    if (!state) {
        call_reply(call, NULL, NULL);
        return;
    }
    state->call = call;
    uv_queue_work(uv_default_loop(), &state->work, inspect_disk, after_inspecting);
}
