#include "daemon/configuration.h"

#include "base/files.h"
#include "base/text.h"
#include "daemon/access/access.h"
#include "daemon/core/log.h"
#include "daemon/core/pause_point.h"
#include "daemon/core/service.h"
#include "daemon/core/settings.h"
#include "daemon/core/thread_job.h"
#include "daemon/home/home.h"
#include "daemon/remote/remote.h"
#include "daemon/scheduler/job.h"
#include "daemon/server/listener.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/store.h"
#include "daemon/store/trust.h"

enum {
    LARGEST_CREDENTIALS = 1 << 20
};

/* What has been read for one set of settings. An error has the code ERR_NONE if there was none. */
struct named_parts {
    struct access_rules *access;
    struct trust trust;
    struct home_folder home;
    struct buf credentials;
    struct error trust_error, credentials_error;
};

static const struct daemon_options *options;

static struct {
    struct thread_job job;
    struct settings settings;
    struct named_parts parts;
    struct error error;
    bool private_socket, read;
    bool running, again, stopped;
} reload;

/* Any thread. */
static bool read_settings(struct settings *target, struct error *error)
{
    return settings_read(target, options->config, options->config_optional, options->overrides,
                         options->override_count, error);
}

/* Any thread. */
static void read_parts(struct named_parts *parts, const struct settings *from, bool private_socket)
{
    struct error error;
    *parts = (struct named_parts){.access = access_read(from, private_socket, cache_dir_root())};
    home_folder_open(&parts->home);
    if (!trust_read(&parts->trust, from, &error))
        parts->trust_error = error;
    if (!from->remote.count || !*from->remote_credentials)
        return;
    if (!read_file(from->remote_credentials, LARGEST_CREDENTIALS, &parts->credentials, &error))
        parts->credentials_error = error;
    text_unify_line_ends(&parts->credentials);
}

static void use_settings(struct settings *next)
{
    settings_use(next);
    log_set_level((enum log_level)settings->log_level);
}

/* After a failure no remote store is used: the old settings may trust a key that was withdrawn. */
static bool use_trust_and_remote(struct named_parts *parts, struct error *error)
{
    trust_use(&parts->trust);
    home_use(&parts->home);
    bool ok = false;
    if (parts->trust_error.code) {
        *error = parts->trust_error;
    } else if (parts->credentials_error.code) {
        *error = parts->credentials_error;
        error_prefix(error, "remote-credentials");
    } else {
        ok = remote_configure(buf_text(&parts->credentials), error);
    }
    if (!ok)
        remote_switch_off();
    buf_free(&parts->credentials);
    return ok;
}

bool configuration_load_settings(const struct daemon_options *given, struct error *error)
{
    struct settings first;
    options = given;
    if (!read_settings(&first, error))
        return false;
    use_settings(&first);
    return true;
}

bool configuration_load_rest(struct error *error)
{
    static struct named_parts parts;
    read_parts(&parts, settings, listener_is_private());
    if (!access_use(parts.access, error))
        return false;
    return use_trust_and_remote(&parts, error);
}

static void read_for_reload(struct thread_job *job)
{
    (void)job;
    pause_point("before-reload");
    reload.read = read_settings(&reload.settings, &reload.error);
    if (reload.read)
        read_parts(&reload.parts, &reload.settings,
                   reload.private_socket && !listener_is_named_in(&reload.settings));
}

static void use_reloaded(void)
{
    struct error error;
    use_settings(&reload.settings);
    if (!access_use(reload.parts.access, &error))
        log_error("%s", error.message);
    if (!listener_configure(&error))
        log_error("%s", error.message);
    if (!use_trust_and_remote(&reload.parts, &error))
        log_error("%s", error.message);
    log_info("settings reloaded");
    jobs_schedule();
    store_tick();
}

static void end_reload(struct thread_job *job)
{
    (void)job;
    reload.running = false;
    if (reload.stopped)
        return;
    if (reload.read)
        use_reloaded();
    else
        log_error("keeping the old settings: %s", reload.error.message);
    if (reload.again)
        configuration_reload();
    else
        service_tell(SERVICE_READY);
}

void configuration_reload(void)
{
    static struct thread_group readers = {.limit = 1, .expendable = true};
    service_tell(SERVICE_RELOADING);
    reload.again = reload.running;
    if (reload.running)
        return;
    reload.running = true;
    reload.read = false;
    reload.private_socket = listener_is_private();
    error_set(&reload.error, ERR_SYSTEM, "no thread could be started");
    reload.job = (struct thread_job){.run = read_for_reload, .done = end_reload};
    thread_job_start(&readers, &reload.job);
}

void configuration_stop(void)
{
    reload.stopped = true;
}
