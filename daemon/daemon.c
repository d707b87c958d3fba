#include "daemon/daemon.h"

#include "base/clock.h"
#include "base/text.h"
#include "daemon/admin/transfer.h"
#include "daemon/configuration.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/core/service.h"
#include "daemon/core/settings.h"
#include "daemon/core/thread_job.h"
#include "daemon/detach.h"
#include "daemon/folder_choice.h"
#include "daemon/home/home.h"
#include "daemon/remote/remote.h"
#include "daemon/scheduler/inherited_limits.h"
#include "daemon/scheduler/job.h"
#include "daemon/scheduler/request.h"
#include "daemon/server/listener.h"
#include "daemon/server/session.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/store.h"

#include "daemon/admin/hooks.h"
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <uv.h>

enum {
    TICK_MS = 500
};

static const struct daemon_options *options;
static const int handled[] = {SIGTERM, SIGINT, SIGHUP};
static uv_signal_t signals[COUNT(handled)];
static uv_timer_t ticker;
static int64_t busy_at;
static bool stopping;

/* Stops accepting, and ends the builds and the connections. The loop then runs out of work. */
static void daemon_stop(const char *why)
{
    if (stopping)
        return;
    stopping = true;
    log_info("stopping: %s", why);
    service_tell(SERVICE_STOPPING);
    configuration_stop();
    listener_close_all();
    session_close_all();
    transfers_stop();
    home_stop();
    remote_stop();
    store_stop();
    thread_jobs_stop();
    uv_close((uv_handle_t *)&ticker, NULL);
    for (size_t i = 0; i < COUNT(signals); i++)
        uv_unref((uv_handle_t *)&signals[i]);
}

static void on_cache_dir_taken(void)
{
    daemon_stop("another daemon has taken the cache folder");
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)handle;
    if (number != SIGHUP)
        daemon_stop(strsignal(number));
    else if (!stopping)
        configuration_reload();
}

static void on_tick(uv_timer_t *timer)
{
    (void)timer;
    static uint64_t connections;
    if (session_count() || connections != counters[COUNTER_connections])
        busy_at = now_ms();
    connections = counters[COUNTER_connections];
    session_tick();
    requests_tick();
    jobs_tick();
    store_tick();
    home_tick();
    listener_tick();
    service_tick();
    if (options->on_demand && now_ms() - busy_at > (int64_t)settings->idle_exit)
        daemon_stop("idle");
}

static void prepare_process(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    umask(022);
}

static void start_handles(uv_loop_t *loop)
{
    for (size_t i = 0; i < COUNT(handled); i++) {
        uv_signal_init(loop, &signals[i]);
        uv_signal_start(&signals[i], on_signal, handled[i]);
    }
    busy_at = now_ms();
    uv_timer_init(loop, &ticker);
    uv_timer_start(&ticker, on_tick, TICK_MS, TICK_MS);
}

static bool open_cache_dir(struct error *error)
{
    struct folder_choice choice;
    if (!folder_choice_make(&choice, options->node_folder, error))
        return false;
    home_open(configuration_reload, choice.per_host ? settings->cache_dir : NULL);
    return cache_dir_open(&choice.folders, error);
}

static bool start_serving(struct error *error)
{
    if (!jobs_open(error))
        return false;
    if (options->on_demand)
        inherited_limits_note();
    if (!configuration_load_rest(error))
        return false;
    return listener_open_all(error);
}

bool daemon_run(const struct daemon_options *given, struct error *error)
{
    options = given;
    prepare_process();
    uv_loop_t *loop = uv_default_loop();
    if (!loop)
        return fail_errno(error, "start the event loop");
    if (!service_open(error))
        return false;
    if (!configuration_load_settings(options, error))
        return false;
    if (!open_cache_dir(error))
        return false;
    start_handles(loop);
    admin_hooks = (struct admin_hooks){.count_clients = session_count, .stop_daemon = daemon_stop};
    if (!store_open(on_cache_dir_taken, error))
        return false;
    bool ok = start_serving(error);
    if (ok) {
        if (given->on_demand)
            detach_ready(given->ready);
        log_info("release %s serves %s on %s", KERNCACHE_VERSION, cache_dir_root(),
                 listener_path());
        service_tell(SERVICE_READY);
    } else {
        daemon_stop("it cannot start");
    }
    uv_run(loop, UV_RUN_DEFAULT);
    store_close();
    return ok;
}
