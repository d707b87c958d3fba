#include "client/lib/api/produce.h"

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
#include <sys/wait.h>
#include <unistd.h>

enum {
    ANSWER_MS = 30 * 1000
};

struct production {
    struct exchange *exchange;
    uint32_t heartbeat_ms;
    struct link *runner;
    pid_t pid;
    const char *work_parent;
    Wire__Publish *publish;
    struct descriptors outputs;
};

static struct link *live_daemon(const struct production *production)
{
    struct link *link = production->exchange->link;
    return link && !link->broken ? link : NULL;
}

/* A foreground command takes as long as it takes, as it would without the cache. */
static void extend_deadline(struct exchange *exchange)
{
    if (exchange->plan->foreground)
        exchange->deadline.at = now_ms() + ANSWER_MS;
}

static bool answer_stamps(struct production *production, const Wire__StampQuery *query,
                          struct error *error)
{
    struct exchange *exchange = production->exchange;
    struct arena *arena = &exchange->result->arena;
    struct link *daemon = live_daemon(production);
    Wire__Frame *frame = daemon ? link_ask(daemon, &query->base, WIRE__FRAME__BODY_STAMP_REPLY,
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
    return (!arena->failed || fail_memory(error)) &&
           link_send(production->runner, frame ? &frame->stamp_reply->base : &nothing.base, NULL,
                     exchange->deadline, error);
}

static bool hear_runner(struct production *production, Wire__Heartbeat *heartbeat,
                        struct error *error)
{
    struct exchange *exchange = production->exchange;
    Wire__Frame *frame =
        link_receive(production->runner, &exchange->result->arena, exchange->deadline, error);
    if (!frame)
        return error->code == ERR_DAEMON ? fail(error, ERR_SYSTEM, "the runner was killed") : false;
    if (frame->body_case == WIRE__FRAME__BODY_HEARTBEAT) {
        heartbeat->memory = frame->heartbeat->memory;
        return true;
    }
    if (frame->body_case == WIRE__FRAME__BODY_STAMP_QUERY)
        return answer_stamps(production, frame->stamp_query, error);
    if (frame->body_case != WIRE__FRAME__BODY_PUBLISH)
        return link_unexpected(production->runner, frame, error);
    production->publish = frame->publish;
    return outputs_check(frame->publish->product, error) &&
           channel_take_descriptors(&production->runner->channel,
                                    frame->publish->product->n_outputs, &production->outputs,
                                    error);
}

/* The daemon speaks to a lease holder only to end the lease. */
static bool hear_daemon(struct production *production, struct error *error)
{
    struct exchange *exchange = production->exchange;
    Wire__Frame *frame =
        link_receive(exchange->link, &exchange->result->arena, exchange->deadline, error);
    exchange->link->broken = true;
    return frame || error->code == ERR_DAEMON || exchange->plan->foreground;
}

static bool supervise(struct production *production, struct error *error)
{
    struct exchange *exchange = production->exchange;
    Wire__Heartbeat heartbeat = WIRE__HEARTBEAT__INIT;
    int64_t beat_at = now_ms() + production->heartbeat_ms;
    while (!production->publish) {
        extend_deadline(exchange);
        struct link *daemon = live_daemon(production);
        int64_t wake = daemon && beat_at < exchange->deadline.at ? beat_at : exchange->deadline.at;
        struct pollfd fds[] = {{production->runner->channel.fd, POLLIN},
                               {daemon ? daemon->channel.fd : -1, POLLIN},
                               {exchange->deadline.cancel, POLLIN}};
        bool buffered = production->runner->channel.in.size;
        if (poll(fds, COUNT(fds), buffered ? 0 : ms_until(wake)) < 0 && errno != EINTR)
            return fail_errno(error, "poll");
        extend_deadline(exchange);
        if (fds[2].revents)
            return fail(error, ERR_CANCELLED, "cancelled");
        if (now_ms() >= exchange->deadline.at)
            return fail(error, ERR_TIMEOUT, "%s timed out: still building", exchange->plan->label);
        if (fds[1].revents && !hear_daemon(production, error))
            return false;
        if ((buffered || fds[0].revents) && !hear_runner(production, &heartbeat, error))
            return false;
        if (live_daemon(production) && now_ms() >= beat_at) {
            link_send(daemon, &heartbeat.base, NULL, exchange->deadline, error);
            beat_at = now_ms() + production->heartbeat_ms;
        }
    }
    return true;
}

static void remove_work_of(const struct production *production)
{
    char prefix[64], path[PATH_MAX];
    struct error ignored;
    snprintf(prefix, sizeof prefix, WORK_PREFIX "%d-", production->pid);
    DIR *folder = opendir(production->work_parent);
    for (struct dirent *item; folder && (item = readdir(folder));)
        if (starts_with(item->d_name, prefix) &&
            path_format(path, "%s/%s", production->work_parent, item->d_name))
            remove_tree(path, &ignored);
    if (folder)
        closedir(folder);
}

/* Without its channel, a runner kills the build and clears up. If it was killed itself, we do. */
static void end_runner(struct production *production)
{
    struct exchange *exchange = production->exchange;
    link_free(production->runner);
    if (!production->publish)
        kill(production->pid, SIGCONT);
    siginfo_t end = {0};
    TEMP_FAILURE_RETRY(waitid(P_PID, production->pid, &end, WEXITED | WNOWAIT));
    if (exchange->runner)
        exchange->runner(exchange->data, 0);
    if (end.si_pid && end.si_code != CLD_EXITED) {
        if (!exchange->plan->foreground)
            kill(-production->pid, SIGKILL);
        remove_work_of(production);
    }
    waitpid(production->pid, NULL, WNOHANG);
}

static bool run_once(struct production *production, struct error *error)
{
    struct exchange *exchange = production->exchange;
    struct plan *plan = exchange->plan;
    int other;
    if (!(production->runner = link_new(&other, error)))
        return false;
    bool started = start_runner(other, plan->foreground, &production->pid, error);
    close_fd(&other);
    if (!started) {
        link_free(production->runner);
        return false;
    }
    if (exchange->runner)
        exchange->runner(exchange->data, production->pid);
    Wire__Run run = WIRE__RUN__INIT;
    run.request = &plan->request;
    run.context = &plan->context;
    run.work_parent = (char *)production->work_parent;
    run.untraced = plan->disable;
    run.foreground = exchange->result->ran_here = plan->foreground;
    bool ok = link_send(production->runner, &run.base, NULL, exchange->deadline, error) &&
              supervise(production, error);
    end_runner(production);
    return ok;
}

/* A foreground command that failed or cannot be stored has nothing for others: they run their own.
 */
static void keep_to_self(struct production *production)
{
    struct exchange *exchange = production->exchange;
    const Wire__Publish *publish = production->publish;
    Wire__Abandon abandon = WIRE__ABANDON__INIT;
    abandon.failed = true;
    abandon.uncached = publish->failure ? NULL : publish->uncached;
    struct error ignored;
    if (live_daemon(production))
        link_send(exchange->link, &abandon.base, NULL, exchange->deadline, &ignored);
    exchange->result->outputs = production->outputs;
    result_set(exchange->result, KC_BUILT, publish->product, publish->failure, publish->uncached,
               NULL);
}

bool produce(struct exchange *exchange, uint32_t heartbeat_ms, struct error *error)
{
    for (;;) {
        struct production production = {exchange, heartbeat_ms,
                                        .work_parent = exchange->plan->temporary_folder};
        if (!run_once(&production, error)) {
            descriptors_close(&production.outputs);
            return false;
        }
        if (exchange->plan->foreground &&
            (production.publish->failure || production.publish->uncached ||
             exchange->plan->interrupted)) {
            keep_to_self(&production);
            return true;
        }
        if (exchange_publish(exchange, production.publish, &production.outputs))
            return true;
        if (exchange->plan->foreground) { /* its work is done, and must not be done twice */
            keep_to_self(&production);
            return true;
        }
    }
}
