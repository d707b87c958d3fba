#include "client/lib/api/local_build.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "client/lib/transport/start.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ANSWER_MS = 30 * 1000
};

struct local_build {
    struct exchange *exchange;
    uint32_t heartbeat_ms;
    struct connection *runner;
    pid_t pid;
    const char *work_parent;
    Wire__Publish *publish;
    struct descriptors outputs;
};

static struct connection *live_daemon(const struct local_build *build)
{
    struct connection *connection = build->exchange->connection;
    return connection && !connection->broken ? connection : NULL;
}

/* A foreground command has no time limit, as without the cache. */
static void extend_deadline(struct exchange *exchange)
{
    if (exchange->plan->foreground)
        exchange->deadline.at = now_ms() + ANSWER_MS;
}

static bool answer_stamps(struct local_build *build, const Wire__StampQuery *query,
                          struct error *error)
{
    struct exchange *exchange = build->exchange;
    struct arena *arena = &exchange->result->arena;
    struct connection *daemon = live_daemon(build);
    Wire__Frame *frame = daemon
                             ? connection_ask(daemon, &query->base, WIRE__FRAME__BODY_STAMP_REPLY,
                                              arena, exchange->deadline, error)
                             : NULL;
    extend_deadline(exchange);
    Wire__StampReply nothing = WIRE__STAMP_REPLY__INIT;
    if (!frame) {
        size_t size = query->stamps.len / FINGERPRINT_SIZE * DIGEST_SIZE;
        nothing.digests = bytes_of(arena_alloc(arena, size), size);
        if (daemon)
            daemon->broken = true;
    }
    if (arena->failed)
        return fail_memory(error);
    return connection_send(build->runner, frame ? &frame->stamp_reply->base : &nothing.base, NULL,
                           exchange->deadline, error);
}

static bool read_runner_frame(struct local_build *build, Wire__Heartbeat *heartbeat,
                              struct error *error)
{
    struct exchange *exchange = build->exchange;
    Wire__Frame *frame =
        connection_receive(build->runner, &exchange->result->arena, exchange->deadline, error);
    if (!frame && error->code == ERR_DAEMON)
        return fail(error, ERR_SYSTEM, "the runner was killed");
    if (!frame)
        return false;
    if (frame->body_case == WIRE__FRAME__BODY_HEARTBEAT) {
        heartbeat->memory = frame->heartbeat->memory;
        return true;
    }
    if (frame->body_case == WIRE__FRAME__BODY_STAMP_QUERY)
        return answer_stamps(build, frame->stamp_query, error);
    if (frame->body_case != WIRE__FRAME__BODY_PUBLISH)
        return connection_unexpected(build->runner, frame, error);
    build->publish = frame->publish;
    if (!outputs_check(frame->publish->product, error))
        return false;
    return channel_take_descriptors(&build->runner->channel, frame->publish->product->n_outputs,
                                    &build->outputs, error);
}

/* The daemon sends a lease holder a frame only to end the lease. True if the build goes on. */
static bool read_daemon_frame(struct local_build *build, struct error *error)
{
    struct exchange *exchange = build->exchange;
    Wire__Frame *frame = connection_receive(exchange->connection, &exchange->result->arena,
                                            exchange->deadline, error);
    exchange->connection->broken = true;
    return frame || error->code == ERR_DAEMON || exchange->plan->foreground;
}

static bool supervise(struct local_build *build, struct error *error)
{
    struct exchange *exchange = build->exchange;
    Wire__Heartbeat heartbeat = WIRE__HEARTBEAT__INIT;
    int64_t next_heartbeat = now_ms() + build->heartbeat_ms;
    while (!build->publish) {
        extend_deadline(exchange);
        struct connection *daemon = live_daemon(build);
        int64_t wake = daemon && next_heartbeat < exchange->deadline.at ? next_heartbeat
                                                                        : exchange->deadline.at;
        struct pollfd fds[] = {{.fd = build->runner->channel.fd, .events = POLLIN},
                               {.fd = daemon ? daemon->channel.fd : -1, .events = POLLIN},
                               {.fd = exchange->deadline.cancel, .events = POLLIN}};
        bool buffered = build->runner->channel.in.size;
        if (poll(fds, COUNT(fds), buffered ? 0 : ms_until(wake)) < 0 && errno != EINTR)
            return fail_errno(error, "poll");
        extend_deadline(exchange);
        if (fds[2].revents)
            return fail(error, ERR_CANCELLED, "cancelled");
        if (now_ms() >= exchange->deadline.at)
            return fail(error, ERR_TIMEOUT, "%s timed out: still building", exchange->plan->label);
        if (fds[1].revents && !read_daemon_frame(build, error))
            return false;
        if ((buffered || fds[0].revents) && !read_runner_frame(build, &heartbeat, error))
            return false;
        if (live_daemon(build) && now_ms() >= next_heartbeat) {
            connection_send(daemon, &heartbeat.base, NULL, exchange->deadline, error);
            next_heartbeat = now_ms() + build->heartbeat_ms;
        }
    }
    return true;
}

static void remove_work_of(const struct local_build *build)
{
    char prefix[64], path[PATH_MAX];
    struct error ignored;
    snprintf(prefix, sizeof prefix, WORK_PREFIX "%d-", build->pid);
    DIR *folder = opendir(build->work_parent);
    if (!folder)
        return;
    for (struct dirent *item = readdir(folder); item; item = readdir(folder)) {
        if (!starts_with(item->d_name, prefix))
            continue;
        if (path_format(path, "%s/%s", build->work_parent, item->d_name))
            remove_tree(path, &ignored);
    }
    closedir(folder);
}

/* A runner whose connection closes kills the build and removes its work folder. If the runner was
 * killed itself, this function does both. */
static void end_runner(struct local_build *build)
{
    struct exchange *exchange = build->exchange;
    connection_free(build->runner);
    if (!build->publish)
        kill(build->pid, SIGCONT);
    siginfo_t end = {0};
    TEMP_FAILURE_RETRY(waitid(P_PID, build->pid, &end, WEXITED | WNOWAIT));
    if (exchange->runner)
        exchange->runner(exchange->data, 0);
    if (end.si_pid && end.si_code != CLD_EXITED) {
        if (!exchange->plan->foreground)
            kill(-build->pid, SIGKILL);
        remove_work_of(build);
    }
    waitpid(build->pid, NULL, WNOHANG);
}

static bool run_once(struct local_build *build, struct error *error)
{
    struct exchange *exchange = build->exchange;
    struct plan *plan = exchange->plan;
    int other;
    build->runner = connection_new(&other, error);
    if (!build->runner)
        return false;
    bool started = start_runner(other, plan->foreground, &build->pid, error);
    close_fd(&other);
    if (!started) {
        connection_free(build->runner);
        return false;
    }
    if (exchange->runner)
        exchange->runner(exchange->data, build->pid);
    Wire__Run run = WIRE__RUN__INIT;
    run.request = &plan->request;
    run.context = &plan->context;
    run.work_parent = (char *)build->work_parent;
    run.max_output_size = exchange->max_output_size;
    char *ignored_appends = getenv("KERNCACHE_IGNORE_APPENDS");
    run.ignored_appends = ignored_appends ? ignored_appends : "";
    run.untraced = plan->disable;
    run.foreground = plan->foreground;
    exchange->result->ran_here = plan->foreground;
    bool ok = connection_send(build->runner, &run.base, NULL, exchange->deadline, error);
    if (ok)
        ok = supervise(build, error);
    end_runner(build);
    return ok;
}

/* Ends the lease of a foreground command that failed or cannot be stored. Each waiter then runs the
 * command itself. */
static void finish_unpublished(struct local_build *build)
{
    struct exchange *exchange = build->exchange;
    const Wire__Publish *publish = build->publish;
    Wire__Abandon abandon = WIRE__ABANDON__INIT;
    abandon.failed = true;
    abandon.uncached = publish->failure ? NULL : publish->uncached;
    struct error ignored;
    if (live_daemon(build))
        connection_send(exchange->connection, &abandon.base, NULL, exchange->deadline, &ignored);
    exchange->result->outputs = build->outputs;
    result_set(exchange->result, KC_BUILT, publish->product, publish->failure, publish->uncached,
               NULL);
}

bool local_build_run(struct exchange *exchange, uint32_t heartbeat_ms, struct error *error)
{
    for (;;) {
        struct local_build build = {.exchange = exchange,
                                    .heartbeat_ms = heartbeat_ms,
                                    .work_parent = exchange->plan->temporary_folder};
        if (!run_once(&build, error)) {
            descriptors_close(&build.outputs);
            return false;
        }
        if (exchange->plan->foreground &&
            (build.publish->failure || build.publish->uncached || exchange->plan->interrupted)) {
            finish_unpublished(&build);
            return true;
        }
        if (exchange_publish(exchange, build.publish, &build.outputs))
            return true;
        if (exchange->plan->foreground) { /* the command has run, and must not run twice */
            finish_unpublished(&build);
            return true;
        }
    }
}
