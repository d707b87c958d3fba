/* The method "health". */
#include "base/container_of.h"
#include "daemon/admin/call.h"
#include "daemon/core/counters.h"
#include "daemon/core/settings.h"
#include "daemon/store/cache_dir.h"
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

static void send_reply(uv_work_t *work, int status)
{
    (void)status;
    struct health_call *state = container_of(work, struct health_call, work);
    Admin__Health health = ADMIN__HEALTH__INIT;
    health.release = KERNCACHE_VERSION;
    health.pid = getpid();
    health.uid = geteuid();
    health.disk = &state->disk;
    health.min_free = settings->min_free;
    health.sandbox_problem = (char *)access_sandbox_problem();
    health.one_user = access_serves_one_user();
    health.untraced_builds = uncached_counters[REASON_NO_TRACING];
    call_reply(state->call, &health.base, NULL);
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
    uv_queue_work(uv_default_loop(), &state->work, inspect_disk, send_reply);
}
