#include "daemon/daemon.h"

#include "base/clock.h"
#include "base/text.h"
#include "daemon/access/access.h"
#include "daemon/admin/transfer.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/core/service.h"
#include "daemon/core/settings.h"
#include "daemon/detach.h"
#include "daemon/remote/remote.h"
#include "daemon/scheduler/job.h"
#include "daemon/scheduler/request.h"
#include "daemon/server/listener.h"
#include "daemon/server/session.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/store.h"
#include "daemon/store/trust.h"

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
    listener_close_all();
    session_close_all();
    transfers_stop();
    remote_stop();
    store_stop();
    uv_close((uv_handle_t *)&ticker, NULL);
    for (size_t i = 0; i < COUNT(signals); i++)
        uv_unref((uv_handle_t *)&signals[i]);
}

static void on_cache_dir_taken(void)
{
    daemon_stop("another daemon has taken the cache folder");
}

static bool load_settings(struct error *error)
{
    if (!settings_load(options->config, options->config_optional, options->overrides,
                       options->override_count, error))
        return false;
    log_set_level((enum log_level)settings->log_level);
    return true;
}

static bool configure_trust_and_remote(struct error *error)
{
    if (trust_configure(error))
        return remote_configure(error);
    /* No key is trusted, so remote_configure() drops the remote stores. Its error would only
     * repeat that keys are missing. */
    struct error ignored;
    remote_configure(&ignored);
    return false;
}

static bool configure_access(struct error *error)
{
    return access_configure(listener_is_private(), cache_dir_root(), error);
}

static void reload(void)
{
    struct error error;
    if (!load_settings(&error)) {
        log_error("keeping the old settings: %s", error.message);
        return;
    }
    bool (*const parts[])(struct error *) = {configure_access, listener_configure,
                                             configure_trust_and_remote};
    for (size_t i = 0; i < COUNT(parts); i++)
        if (!parts[i](&error))
            log_error("%s", error.message);
    log_info("settings reloaded");
    jobs_schedule();
    store_tick();
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)handle;
    if (number != SIGHUP) {
        daemon_stop(strsignal(number));
    } else if (!stopping) {
        service_tell(SERVICE_RELOADING);
        reload();
        service_tell(SERVICE_READY);
    }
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

static bool start_serving(struct error *error)
{
    if (!jobs_open(error))
        return false;
    if (!configure_access(error))
        return false;
    if (!configure_trust_and_remote(error))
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
    if (!load_settings(error))
        return false;
    if (!cache_dir_open(settings->cache_dir, error))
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
