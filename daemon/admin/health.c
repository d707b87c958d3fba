/* The method "health". */
#include "base/container_of.h"
#include "daemon/admin/call.h"
#include "daemon/core/counters.h"
#include "daemon/core/settings.h"
#include "daemon/store/cache_dir.h"
#include "proto/disk.h"

#include <unistd.h>
#include <uv.h>

struct inspection {
    uv_work_t work;
    struct admin_call *call;
    Admin__Disk disk;
};

static void inspect(uv_work_t *work)
{
    struct inspection *inspection = container_of(work, struct inspection, work);
    inspection->disk = disk_inspect(&inspection->call->arena, cache_dir_root());
}

static void report(uv_work_t *work, int status)
{
    (void)status;
    struct inspection *inspection = container_of(work, struct inspection, work);
    Admin__Health health = ADMIN__HEALTH__INIT;
    health.release = KERNCACHE_VERSION;
    health.pid = getpid();
    health.uid = geteuid();
    health.disk = &inspection->disk;
    health.min_free = settings->min_free;
    health.sandbox_problem = (char *)access_sandbox_problem();
    health.one_user = access_serves_one_user();
    health.untraced_builds = uncached_counters[REASON_NO_TRACING];
    call_reply(inspection->call, &health.base, NULL);
}

void call_health(struct admin_call *call, const Admin__Empty *body)
{
    (void)body;
    struct inspection *inspection = arena_alloc(&call->arena, sizeof *inspection);
    if (!inspection) {
        call_reply(call, NULL, NULL);
        return;
    }
    inspection->call = call;
    uv_queue_work(uv_default_loop(), &inspection->work, inspect, report);
}
